import { z } from "zod";
import * as shapes from "@/server/core/changes";
import { accept, type Result } from "@/server/core/refusal";
import { Task } from "@/server/core/shapes";
import type { TaskService } from "@/server/tasks/service";
import { route } from "./route";

export type ChangeDeps = {
  tasks: TaskService;
  changes: shapes.ChangesPort;
  checkoutUsage: () => Promise<shapes.CheckoutUsage>;
  /** Null if the workspace is in no repository that has a commit. */
  branchesOf: (workspace: string) => Promise<Result<{ current: string | null; branches: string[] } | null>>;
};

export function changeRoutes({ tasks, changes, checkoutUsage, branchesOf }: ChangeDeps) {
  async function taskAfter(id: string, act: Promise<Result<null>>): Promise<Result<Task>> {
    const done = await act;
    return done.error ? done : tasks.task(id);
  }

  return [
    route(
      "GET /tasks/:id/changes",
      ["viewer", "task"],
      { doc: ["getChanges", "List the files that a task has changed"], query: shapes.StepRange, reply: shapes.Changes },
      ({ param, query, callerSignal }) => changes.list(param("id"), query, callerSignal()),
    ),
    route(
      "GET /tasks/:id/patch",
      ["viewer", "task"],
      { doc: ["getPatch", "Get a task's changes as a patch"], query: shapes.PatchQuery, reply: shapes.Patch },
      ({ param, query, callerSignal }) => changes.patch(param("id"), query, callerSignal()),
    ),
    route(
      "GET /tasks/:id/file",
      ["viewer", "task"],
      { query: shapes.FileQuery, reply: shapes.FileSides },
      ({ param, query, callerSignal }) => changes.file(param("id"), query, callerSignal()),
    ),
    route(
      "POST /tasks/:id/revert",
      ["operator", "task"],
      { doc: ["revertChanges", "Take back a task's changes to files"], body: shapes.Revert, reply: Task },
      ({ person: by, param, body, callerSignal }) =>
        taskAfter(param("id"), changes.revert(param("id"), { ...body, by }, callerSignal())),
    ),
    route(
      "POST /tasks/:id/merge",
      ["operator", "task"],
      { doc: ["mergeTask", "Merge the work in an ended task's checkout"], body: shapes.Merge, reply: Task },
      ({ person: by, param, body, callerSignal }) =>
        taskAfter(param("id"), changes.merge(param("id"), { ...body, by }, callerSignal())),
    ),
    route(
      "POST /tasks/:id/resolve",
      ["operator", "task"],
      {
        doc: ["resolveConflicts", "Continue a task, to resolve the conflicts of its merge"],
        body: shapes.Resolve,
        reply: Task,
      },
      ({ person: by, param, body, callerSignal }) =>
        taskAfter(param("id"), changes.resolve(param("id"), { ...body, by }, callerSignal())),
    ),
    route(
      "POST /tasks/:id/discard",
      ["operator", "task"],
      { doc: ["discardTask", "Remove an ended task's checkout and branch"], body: shapes.Discard, reply: Task },
      ({ person: by, param, body, callerSignal }) =>
        taskAfter(param("id"), changes.discard(param("id"), { ...body, by }, callerSignal())),
    ),
    route("GET /checkouts", ["owner", "server"], { reply: shapes.CheckoutUsage }, async () =>
      accept(await checkoutUsage()),
    ),
    route(
      "GET /branches",
      ["operator", "server"],
      {
        query: z.object({ workspace: z.string().max(4096) }),
        reply: z.object({ current: z.string().nullable(), branches: z.array(z.string()) }).nullable(),
      },
      ({ query }) => branchesOf(query.workspace),
    ),
  ];
}
