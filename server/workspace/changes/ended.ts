import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import { folderOf, rootOf, type TaskState } from "@/server/core/state";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import { saveCheckout } from "@/server/workspace/checkouts/closing";
import type { Work } from "@/server/workspace/checkouts/work";
import type { Repository } from "@/server/workspace/git/repository";
import type { Parts } from "@/server/workspace/parts";
import { NOT_ISOLATED, NOTHING_TO_MERGE, stillLive } from "./refusals";
import { whileNoted } from "./under-way";

/** A task that has ended, and its checkout, which nothing else is using. */
export type Job = { task: TaskState; checkout: Checkout; repository: Repository };

/**
 * Runs work on the checkout of a task that has ended. If the task is continued meanwhile, it waits until the work is
 * done. `what` says what the person wanted, for a refusal.
 */
export async function onEnded(
  parts: Parts,
  asked: TaskState,
  what: string,
  signal: AbortSignal,
  work: (job: Job) => Promise<Refusal | undefined>,
): Promise<Result<null>> {
  if (!asked.isolated) return NOT_ISOLATED;
  if (!asked.outcome) return stillLive(what);
  const checkout = await parts.checkouts.of(asked);
  if (!checkout) return NOTHING_TO_MERGE;
  const refusal = await checkout.use(signal, async (repository) => {
    const task = await parts.reporter.ownerOf(checkout);
    if (!task?.outcome) return stillLive(what);
    // A person can continue a task further down, which then outlives the checkout's own.
    const live = await parts.deps.ledger.store.liveTasksIn(rootOf(task));
    const user = live.find((other) => !other.isolated && folderOf(other) === checkout.folder);
    if (user) return refuse("task_live", `The subagent ${user.name ?? user.id} is still at work in its checkout.`);
    return whileNoted(parts, task, {}, () => work({ task, checkout, repository }));
  });
  return refusal ?? accept(null);
}

/** A person may have edited the checkout after the task ended. */
export async function saveAgain(parts: Parts, { task, checkout, repository }: Job): Promise<Work> {
  const { work, news } = await saveCheckout(task, checkout, repository, parts);
  await parts.reporter.record(task, news);
  return work;
}
