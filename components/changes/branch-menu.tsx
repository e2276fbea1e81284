import { useMutation } from "@tanstack/react-query";
import { Copy, Download, Undo2 } from "lucide-react";
import { useState } from "react";
import { CommandMenuItem } from "@/components/commands/command-button";
import { isAllSteps } from "@/components/data/changes";
import { fetchPatch } from "@/components/data/merging";
import { useCopying } from "@/components/ui/copy";
import { Menu } from "@/components/ui/menu";
import { ErrorNote } from "@/components/ui/notice";
import type { Changes, StepRange } from "@/server/core/changes";
import type { TaskSummary } from "@/server/core/shapes";
import { COPY_BRANCH, COPY_PATCH, DOWNLOAD_PATCH, REVERT_ALL } from "./commands";
import { RevertDialog, useCanRevert } from "./revert-dialog";

function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "text/x-patch" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function BranchMenu({ task, range, changes }: { task: TaskSummary; range: StepRange; changes: Changes }) {
  const { id, branch } = task;
  const canRevert = useCanRevert(task);
  const [reverting, setReverting] = useState(false);
  const patch = () => fetchPatch(id, { ...range, version: changes.version });
  const copying = useCopying();
  const saving = useMutation({
    mutationFn: async () => download(`${branch?.replaceAll("/", "-") ?? id}.patch`, await patch()),
  });
  const { isSuccess: hasCopied, reset } = copying;
  const hasFiles = changes.files.length > 0;
  const ofSteps = isAllSteps(range) ? "" : " of these steps";
  return (
    <>
      {(hasFiles || branch) && (
        <Menu label="More about the changes">
          {branch && (
            <CommandMenuItem command={COPY_BRANCH} onRun={() => copying.mutate(async () => branch)}>
              <Copy /> Copy the branch name
            </CommandMenuItem>
          )}
          {hasFiles && (
            <>
              <CommandMenuItem command={COPY_PATCH} onRun={() => copying.mutate(patch)}>
                <Copy /> Copy the patch{ofSteps}
              </CommandMenuItem>
              <CommandMenuItem command={DOWNLOAD_PATCH} onRun={() => saving.mutate()}>
                <Download /> Download the patch{ofSteps}
              </CommandMenuItem>
            </>
          )}
          {hasFiles && canRevert && (
            <CommandMenuItem command={REVERT_ALL} onRun={() => setReverting(true)}>
              <Undo2 /> Revert all files…
            </CommandMenuItem>
          )}
        </Menu>
      )}
      {/* It floats, so that the buttons beside it do not move. */}
      <div className="absolute top-full right-3 z-10 mt-1 flex max-w-80 flex-col *:rounded-md *:border *:border-edge *:bg-card *:px-2.5 *:py-1.5">
        <output className="text-meta font-medium empty:sr-only">{hasCopied && "Copied"}</output>
        <ErrorNote error={copying.error} onDismiss={reset} />
        <ErrorNote error={saving.error} onDismiss={saving.reset} />
      </div>
      {reverting && <RevertDialog task={task} path={null} onClose={() => setReverting(false)} />}
    </>
  );
}
