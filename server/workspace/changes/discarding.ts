import type { Discard } from "@/server/core/changes";
import type { Result } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import type { Author } from "@/server/core/vocabulary";
import type { Parts } from "@/server/workspace/parts";
import { onEnded } from "./ended";
import { notAsShown } from "./refusals";
import { settle } from "./settling";

/** Removes the checkout and the branch of a task that has ended. Its steps still show what it did. */
export function discard(
  parts: Parts,
  asked: TaskState,
  { by, version }: Discard & { by: Author },
  signal: AbortSignal,
): Promise<Result<null>> {
  return onEnded(parts, asked, "discard its work", signal, async (job) => {
    const { task, checkout, repository } = job;
    const { branch, saved, merged } = checkout.record;
    if (!checkout.hasFiles && !branch) return undefined;
    const work = version === undefined ? null : await parts.views.workIfKnown(checkout, repository);
    if (work && version !== (await parts.views.ofBranch(task, checkout, repository, work)).version)
      return notAsShown("discarded");
    const told = task.worktree?.merge;
    const isMerged = told?.status === "merged";
    await settle(parts, job, {
      fields: { merged: isMerged ? (saved ?? merged) : null, discarded: !isMerged, saved: null },
      event: { type: "worktree.discarded", by, note: isMerged ? "Its merged work stays" : "Its work was not merged" },
      state: { status: isMerged ? "merged" : "discarded", into: told?.into ?? "", skipped: 0, onDisk: false },
    });
    return undefined;
  });
}
