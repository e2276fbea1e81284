import { join } from "node:path";
import { namePaths } from "@/server/core/file-refusals";
import { refuse, type Refusal, type Result } from "@/server/core/refusal";
import { abilitiesOf, type TaskState } from "@/server/core/state";
import { defuse } from "@/server/core/text";
import { Clone } from "@/server/workspace/checkouts/clone";
import { fill, makeClone } from "@/server/workspace/checkouts/fill";
import { previewNow, type Preview, type Work } from "@/server/workspace/checkouts/work";
import type { Parts } from "@/server/workspace/parts";
import { onEnded, saveAgain, type Job } from "./ended";
import { switchThen } from "./landing";
import { offBranch } from "./refusals";
import { fromFolder } from "./views";

/** Continues the task with a message. */
export type ContinueWith = (text: string) => Promise<Result<unknown>>;

/** Merges its target into the checkout of a task that has ended, and continues the task to resolve the conflicts. */
export function resolve(
  parts: Parts,
  asked: TaskState,
  continueWith: ContinueWith,
  signal: AbortSignal,
): Promise<Result<null>> {
  return onEnded(parts, asked, "have it resolve conflicts", signal, async (job) => {
    const { task, checkout, repository } = job;
    if (!abilitiesOf(task).resume) return refuse("unsupported", `${task.name ?? task.agent} cannot be started again.`);
    // A task of version 0.1.0 has only its branch. Its set-up runs once it is continued.
    if (!checkout.hasFiles && checkout.record.branch) {
      await parts.checkouts.removeFiles(checkout);
      await fill(checkout, repository, signal);
      await checkout.update({ files: "written" });
    }
    const work = await saveAgain(parts, job);
    const preview = await previewNow(checkout, repository, work, signal);
    if (!preview?.conflicts.length) return refuse("unsupported", "The task's work has no conflict to resolve.");
    if (work.isOffBranch) return offBranch("the task's checkout");

    const named = (paths: string[]) => namePaths(paths.map((path) => fromFolder(checkout.record, path)));
    const isMidway = work.unresolved.length > 0;
    const request = isMidway
      ? finishRequest(named(work.unresolved))
      : resolveRequest(work.target.name, named(preview.conflicts), preview.messages);
    const ask = async () => {
      const continued = await continueWith(defuse(request));
      return continued.error ? continued : undefined;
    };
    // With no message from git, the only conflicts are markers that the task left the last time.
    return preview.messages.length > 0 && !isMidway ? beginMerge(job, work, preview, ask) : ask();
  });
}

/**
 * Leaves the checkout as `git merge` would, so that the agent can also commit or abort the merge itself. Unless `ask`
 * then continues the task, the checkout goes back to how it was.
 */
async function beginMerge(
  { checkout, repository }: Job,
  work: Work,
  { targetTip, conflicts, tree }: Preview,
  ask: () => Promise<Refusal | undefined>,
): Promise<Refusal | undefined> {
  const clone = new Clone(checkout.top, repository);
  if (!clone.exists) await makeClone(checkout, repository);
  const git = checkout.git(repository);
  const copyIndex = () => clone.copyIndex(git.unstoppable, join(checkout.ownFolder, "index"));
  let isAsked = false;
  try {
    return await switchThen(checkout, { git, top: checkout.top, from: work.commit, to: tree }, null, async () => {
      await checkout.update({
        conflicted: conflicts,
        bases: [...checkout.record.bases, targetTip],
        used: true,
        targetMergedAt: new Date().toISOString(),
      });
      await copyIndex();
      await clone.write("MERGE_MSG", `Merge ${work.target.name}\n`);
      await clone.write("MERGE_HEAD", `${targetTip}\n`);
      const refusal = await ask();
      isAsked = !refusal;
      return refusal;
    });
  } finally {
    if (!isAsked) {
      clone.endMerge();
      await copyIndex();
    }
  }
}

const finishRequest = (paths: string): string =>
  `A git command of yours stopped at conflicts in ${paths}, and git status says which. Keep what both sides meant, remove every marker, finish that command, and run the tests.`;

function resolveRequest(target: string, paths: string, messages: string[]): string {
  // A conflict over a file's text needs no more words than its markers.
  const details = messages.filter((message) => !message.startsWith("CONFLICT (content)")).slice(0, 20);
  return [
    `Resolve your conflicts with ${target}, in ${paths}.`,
    `${target} has been merged into your checkout's files, with conflict markers where the two differ. Read each of those files again, keep what both sides meant, remove every marker, and run the tests. The merge is committed when you finish.`,
    ...details.map((message) => message.replaceAll(/-0-g[\da-f]{40,}/g, "")),
  ].join("\n\n");
}
