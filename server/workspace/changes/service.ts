import type { ChangesPort, SubagentChangesPort } from "@/server/core/changes";
import { accept, errorText, noSuchTask, refuse, type Result } from "@/server/core/refusal";
import { authorOf, type TaskState } from "@/server/core/state";
import { checkoutAsTarget, targetOf } from "@/server/workspace/checkouts/work";
import { callsIn, changedPaths } from "@/server/workspace/checkpoints/histories";
import type { BackgroundProcesses } from "@/server/workspace/commands/background";
import { keyOf } from "@/server/workspace/data-files";
import type { Parts } from "@/server/workspace/parts";
import { previewRewind } from "@/server/workspace/rewinds/restoring";
import { discard } from "./discarding";
import { readLines } from "./lines";
import { Merging, type MergeRequest } from "./merging";
import { listChanges, readPatch, readSides } from "./reading";
import { resolve } from "./resolving";
import { revert } from "./reverting";
import { fromFolder } from "./views";

/** The host that has a task's checkout, or else its latest checkpoints. Undefined if any host would say the same. */
export const hostWithChangesOf = (task: TaskState): string | undefined =>
  (task.isolated ? task.host : undefined) ?? task.changes?.hosts.at(-1);

/** `afterBranchesMove` is called once a workspace's branches may have moved. */
export function changeServices(
  parts: Parts,
  background: BackgroundProcesses,
  afterBranchesMove: (workspace: string) => Promise<void>,
): { changes: ChangesPort; subagentChanges: SubagentChangesPort } {
  const { deps, checkouts } = parts;
  const merging = new Merging(parts);

  async function about<T>(
    id: string,
    signal: AbortSignal,
    work: (task: TaskState) => Promise<Result<T>>,
  ): Promise<Result<T>> {
    const task = await deps.ledger.state(id);
    if (!task) return noSuchTask(id);
    const host = deps.ledger.store.isShared ? hostWithChangesOf(task) : undefined;
    if (host && host !== deps.host) return refuse("unavailable", `The task's changes are on the host ${host}.`);
    return work(task).catch((error: unknown) => {
      if (!signal.aborted) deps.log.error({ err: error, taskId: id }, "Work on a task's files failed");
      return refuse("unavailable", deps.fileAccess.mask(errorText(error)));
    });
  }

  /** Other tasks' work may conflict afterwards, or no longer. */
  const moving = (id: string, signal: AbortSignal, work: (task: TaskState) => Promise<Result<null>>) =>
    about(id, signal, async (task) => {
      const done = await work(task);
      if (!done.error) void afterBranchesMove(task.workspace);
      return done;
    });

  /** An agent's merge lands where that agent works: in its checkout, or on the person's branch. */
  async function targetFor(agent: TaskState): Promise<MergeRequest["targetFor"]> {
    const own = await checkouts.workedInBy(agent);
    return async (repository, checkout) => (own ? checkoutAsTarget(own) : targetOf(checkout, repository, () => null));
  }

  return {
    changes: {
      list: (id, range, signal) =>
        about(id, signal, async (task) => accept(await listChanges(parts, task, range, signal))),
      patch: (id, query, signal) => about(id, signal, (task) => readPatch(parts, task, query, signal)),
      file: (id, query, signal) => about(id, signal, (task) => readSides(parts, task, query, signal)),
      lines: (id, places, signal) =>
        about(id, signal, async (task) => accept(await readLines(parts, task, places, signal))),
      paths: (id, _, signal) =>
        about(id, signal, async (task) => {
          const from = ((await checkouts.of(task))?.record.settledStep ?? 0) + 1;
          const calls = callsIn(parts.checkpoints.storeOf(task.workspace).changesOf(keyOf(task)), { from });
          return accept(changedPaths(calls).map((path) => fromFolder(calls[0] ?? { prefix: "" }, path)));
        }),
      previewRewind: (id, work, signal) =>
        about(id, signal, async () => {
          const task = await deps.ledger.state(work.taskId);
          return task ? previewRewind(parts, task, work, signal) : noSuchTask(work.taskId);
        }),
      revert: (id, request, signal) =>
        moving(id, signal, async (task) => {
          // Until it is stored, what a process has written to these files would count as someone else's edit. A revert
          // of everything goes without, or it would take in files that nobody has been shown.
          if (request.paths) await background.storeChanges(task);
          return revert(parts, task, request, signal);
        }),
      merge: (id, request, signal) => moving(id, signal, (task) => merging.merge(task, request, signal)),
      resolve: (id, { by, id: messageId }, signal) =>
        about(id, signal, (task) =>
          resolve(parts, task, (text) => deps.tasks.continue(by, id, { id: messageId, text }), signal),
        ),
      discard: (id, request, signal) => moving(id, signal, (task) => discard(parts, task, request, signal)),
    },
    subagentChanges: {
      list: (agent, id, signal) =>
        about(id, signal, async (task) => accept(await listChanges(parts, task, {}, signal, await targetFor(agent)))),
      patch: (id, query, signal) => about(id, signal, (task) => readPatch(parts, task, query, signal)),
      resolve: (id, continueWith, signal) => about(id, signal, (task) => resolve(parts, task, continueWith, signal)),
      merge: (agent, id, version, signal) =>
        moving(id, signal, async (task) => {
          const request = {
            by: authorOf(agent),
            version,
            squash: false,
            deleteIgnored: [],
            targetFor: await targetFor(agent),
          };
          return merging.merge(task, request, signal);
        }),
    },
  };
}
