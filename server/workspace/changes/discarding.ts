import type { Result } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import type { Author, MergeState } from "@/server/core/vocabulary";
import { dropBranch } from "@/server/workspace/checkouts/branch";
import type { Parts } from "@/server/workspace/parts";
import { onEnded } from "./ended";
import { recording } from "./reporter";

/** Removes the checkout and the branch of a task that has ended. Its steps still show what it did. */
export function discard(parts: Parts, asked: TaskState, by: Author, signal: AbortSignal): Promise<Result<null>> {
  return onEnded(parts, asked, "discard its work", signal, async ({ task, checkout, repository: stoppable }) => {
    const repository = stoppable.unstoppable;
    if (!checkout.hasFiles && !checkout.record.branch) return undefined;
    const told = task.worktree?.merge;
    const isMerged = told?.status === "merged";
    await checkout.update({
      merged: isMerged ? (checkout.record.saved ?? checkout.record.merged) : null,
      discarded: !isMerged,
      saved: null,
    });
    const kept = await dropBranch(checkout, repository);
    await parts.checkouts.removeFiles(checkout);
    const what = isMerged ? "Its merged work stays" : "Its work was not merged";
    const note = kept ? `${what}. The branch ${kept} is kept, since it is checked out or has been moved` : what;
    const state: MergeState = {
      status: isMerged ? "merged" : "discarded",
      into: told?.into ?? "",
      skipped: 0,
      onDisk: false,
    };
    await parts.reporter.record(task, (now) => [
      recording({ type: "worktree.discarded", by, note }),
      ...parts.reporter.mergeNews(now, null, state),
    ]);
    return undefined;
  });
}
