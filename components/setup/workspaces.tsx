import { Folder, FolderPlus } from "lucide-react";
import { useCan } from "@/components/data/me";
import { setupChanges } from "@/components/data/setup-changes";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/section";
import type { Setup } from "@/server/core/setup";
import { ChangeDialog } from "./change-dialog";
import { DialogMenu, useDialog, type DialogItems, type OpenDialog } from "./dialogs";
import { WorkspaceDialog } from "./workspace-dialog";

export const AddFolderButton = ({ open }: { open: OpenDialog }) => (
  <Button className="w-fit" onClick={() => open((props) => <WorkspaceDialog {...props} />)}>
    <FolderPlus /> Add a folder
  </Button>
);

/** The section of Settings for the folders that agents work in. */
export function Workspaces({ setup }: { setup: Setup }) {
  const [dialog, open] = useDialog(setup);
  const owns = useCan("owner");
  const { source } = setup.defaultWorkspace;
  return (
    <Section title="Workspaces" className="divide-y">
      <ul className="divide-y">
        {setup.workspaces.map(({ path }, index) => (
          <li key={path} className="flex min-h-9 items-center gap-2 pr-1 pl-3">
            <Folder className="text-muted" />
            <span className="grow py-1.5 wrap-anywhere">{path}</span>
            {index === 0 && (
              <span className="shrink-0 pr-2 text-meta text-muted">
                {source === "flag" ? "Default, from --workspace" : "Default"}
              </span>
            )}
            {owns && !(index === 0 && source === "flag") && (
              <DialogMenu label={`More for ${path}`} items={menuItemsOf(setup, path)} open={open} />
            )}
          </li>
        ))}
      </ul>
      <div className="px-3 py-2.5">
        {owns ? <AddFolderButton open={open} /> : <p className="text-meta text-muted">Only an owner can add one.</p>}
      </div>
      {dialog}
    </Section>
  );
}

function menuItemsOf(setup: Setup, path: string): DialogItems {
  const isDefault = path === setup.workspaces[0]?.path;
  return {
    "Make it the default…":
      !isDefault &&
      !setup.defaultWorkspace.whyFixed &&
      (({ onClose }) => (
        <ChangeDialog
          title="Make this the default workspace?"
          confirm="Make it the default"
          send={() => setupChanges.chooseDefaultWorkspace(path)}
          onClose={onClose}
        >
          <p className="wrap-anywhere text-secondary">A new task that names no folder will work in {path}.</p>
        </ChangeDialog>
      )),
    "Change its folder…": (props) => <WorkspaceDialog {...props} path={path} />,
    "Remove…":
      setup.workspaces.length > 1 &&
      (({ onClose }) => (
        <ChangeDialog
          title="Remove this workspace?"
          confirm="Remove"
          send={() => setupChanges.removeWorkspace(path)}
          onClose={onClose}
        >
          <p className="wrap-anywhere text-secondary">
            No new task can start in {path}. Its files stay as they are, and tasks that are there carry on.
            {isDefault && ` ${setup.workspaces[1]?.path} becomes the default.`}
          </p>
        </ChangeDialog>
      )),
  };
}
