import type { WatchFiles } from "@/server/core/ports";
import type { TaskState } from "@/server/core/state";
import type { Parts } from "@/server/workspace/parts";
import { sandboxAdditions } from "@/server/workspace/sandbox";
import { beginWatch } from "@/server/workspace/watching";
import { BackgroundProcesses } from "./background";
import { TempFolders } from "./temp-folders";

/** What a task's commands have that outlasts a call: a `/tmp`, and background processes. */
export function buildCommands(parts: Parts) {
  const { shell, host, ledger } = parts.deps;
  const tempFolders = new TempFolders(parts);
  const background = new BackgroundProcesses(parts, tempFolders);

  const watchFiles: WatchFiles = async (task, request) => {
    const watch = await beginWatch(parts, task, request);
    // What background processes wrote before the call must be stored before what the call writes.
    await background.storeChanges(task);
    return watch;
  };

  return {
    background,
    watchFiles,
    sandboxAdditions: async (folder: string, task: TaskState) => ({
      ...(await sandboxAdditions(parts, folder)),
      tmp: tempFolders.of(task),
    }),
    /** Call it before any task carries on. */
    async start(): Promise<void> {
      shell.cleanUpAfterCrash();
      for (const task of await tempFolders.start())
        if (!ledger.store.isShared || task.host === host) await background.forgetLost(task);
    },
    /** Call it while the tasks still have their workers, so that none is given up while it is tied to this host. */
    stop(): Promise<void> {
      tempFolders.stop();
      return background.close();
    },
  };
}
