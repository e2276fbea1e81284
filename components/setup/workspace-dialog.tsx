import { setupChanges } from "@/components/data/setup-changes";
import { Input } from "@/components/ui/form";
import type { Setup } from "@/server/core/setup";
import { ChangeDialog, Help } from "./change-dialog";

/** Adds a workspace, or with `path` gives that one another folder. */
export function WorkspaceDialog({ setup, path, onClose }: { setup: Setup; path?: string; onClose: () => void }) {
  const { source, whyFixed } = setup.defaultWorkspace;
  return (
    <ChangeDialog
      title={path ? "Change a workspace’s folder" : "Add a folder"}
      confirm={path ? "Save" : "Add"}
      send={(value) =>
        path
          ? setupChanges.moveWorkspace(path, value("path"))
          : setupChanges.addWorkspace({ path: value("path"), makeDefault: value("default") !== "" })
      }
      onClose={onClose}
    >
      <Input
        label="Full path"
        name="path"
        placeholder="~/code/shop"
        autoCapitalize="none"
        spellCheck={false}
        defaultValue={path}
      />
      <Help>
        One project’s folder, on the machine that Tiller runs on. Agents can read all of it but its <code>.env</code>{" "}
        files, and what they read goes to the model’s provider.
      </Help>
      {!path &&
        (whyFixed ? (
          <p className="text-meta text-secondary">{whyFixed}</p>
        ) : (
          <>
            <label className="flex w-fit items-center gap-2 font-medium max-md:min-h-9">
              <input
                type="checkbox"
                name="default"
                defaultChecked={source === "none"}
                className="size-3.5 accent-accent-solid"
              />
              Start new tasks here by default
            </label>
            <Help>{setup.workspaces[0]?.path} stays a workspace either way.</Help>
          </>
        ))}
    </ChangeDialog>
  );
}
