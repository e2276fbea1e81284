import { z } from "zod";
import { FileNames } from "@/server/core/file-names";
import { noSuchTask, type Result } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import type { Store } from "@/server/store/store";
import { route } from "./route";

export type FileNameDeps = {
  store: Store;
  fileNames: {
    ofWorkspace(workspace: string, signal: AbortSignal): Promise<Result<FileNames>>;
    ofTask(task: TaskState, signal: AbortSignal): Promise<Result<FileNames>>;
  };
};

/** What `@` offers in the start form and the composer. A viewer has neither. */
export function fileNameRoutes({ store, fileNames }: FileNameDeps) {
  return [
    route(
      "GET /file-names",
      ["operator", "server"],
      { query: z.object({ workspace: z.string().max(4096) }), reply: FileNames },
      ({ query, callerSignal }) => fileNames.ofWorkspace(query.workspace, callerSignal()),
    ),
    route("GET /tasks/:id/file-names", ["operator", "task"], { reply: FileNames }, async ({ param, callerSignal }) => {
      const task = await store.state(param("id"));
      return task ? fileNames.ofTask(task, callerSignal()) : noSuchTask(param("id"));
    }),
  ];
}
