import { dropBranch } from "@/server/workspace/checkouts/branch";
import type { Parts } from "@/server/workspace/parts";
import type { Job } from "./ended";
import { recording } from "./reporter";
import { whileNoted, type Settlement } from "./under-way";

/** Ends a merge or a discard: in the checkout's record, on disk, and in the task's log. */
export function settle(parts: Parts, job: Job, settlement: Settlement): Promise<void> {
  return whileNoted(parts, job.task, { settlement }, () => applySettlement(parts, job, settlement));
}

/** It is safe to repeat until the log has its event. */
export async function applySettlement(
  { checkouts, reporter, views }: Parts,
  { task, checkout, repository }: Job,
  { fields, event, state }: Settlement,
): Promise<void> {
  await checkout.update(fields);
  const kept = state.onDisk ? null : await dropBranch(checkout, repository.unstoppable);
  if (!state.onDisk) await checkouts.removeFiles(checkout);
  const told =
    kept && event.type === "worktree.discarded"
      ? { ...event, note: `${event.note}. The branch ${kept} is kept, since it is checked out or has been moved` }
      : event;
  const view = await views.ofStepsIfShown(task, checkout);
  await reporter.record(task, (now) => [
    recording(told),
    ...(view ? reporter.changesNews(now, view) : []),
    ...reporter.mergeNews(now, checkout.record.branch, state),
  ]);
}
