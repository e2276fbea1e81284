import assert from "node:assert";
import { join } from "node:path";
import pRetry from "p-retry";
import { conflictAt } from "@/server/core/file-refusals";
import { refuse, type Refusal } from "@/server/core/refusal";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import { Clone } from "@/server/workspace/checkouts/clone";
import type { Target } from "@/server/workspace/checkouts/work";
import { statsOf } from "@/server/workspace/data-files";
import { Repository } from "@/server/workspace/git/repository";
import { pathsInTheWay, switchFiles, undoSwitch, type FileSwitch } from "@/server/workspace/git/switch-files";
import { diffTrees } from "@/server/workspace/git/trees";
import type { Parts } from "@/server/workspace/parts";
import { fromFolder } from "./views";

/** The files by which git knows that a person is in the middle of something. */
const UNFINISHED = {
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
};

const LOCK_LOOK_MS = 200;

/** How many looks a lock gets: that of a git command which a dead server left running, and that of a person's editor. */
const LOCK_LOOKS = { afterCrash: 100, beforeMerge: 10 };

/**
 * Changes working files, and then runs `finish`. If either fails, if `finish` refuses, or if the server dies before
 * `ref` has moved, the files are changed back. `checkout` is the one whose record notes that.
 */
export async function switchThen(
  checkout: Checkout,
  change: FileSwitch,
  ref: string | null,
  finish: () => Promise<Refusal | void>,
): Promise<Refusal | undefined> {
  const { top, from, to } = change;
  const inTheWay = (await pathsInTheWay(change)).map((path) => fromFolder(checkout.record, path));
  if (inTheWay.length > 0)
    return conflictAt(
      inTheWay,
      `Uncommitted or ignored files in ${top} are in the way`,
      "Commit, stash or move them first.",
    );
  await checkout.update({ switching: { top, from, to, ref } });
  try {
    await switchFiles(change);
    const refusal = await finish().catch(async (error: unknown) => {
      await undoSwitch(change);
      throw error;
    });
    if (!refusal) return undefined;
    await undoSwitch(change);
    return refusal;
  } finally {
    await checkout.update({ switching: null });
  }
}

/** Changes back the files of a merge that a crash cut short. */
export async function undoUnfinishedSwitch(parts: Parts, checkout: Checkout): Promise<void> {
  const { switching } = checkout.record;
  if (!switching) return;
  await checkout.use(undefined, async (repository) => {
    const { top, from, to, ref } = switching;
    const inCheckout = parts.checkouts.around(top);
    const there = inCheckout ? null : await Repository.at(top, parts.deps);
    await untilUnlocked(inCheckout?.ownFolder ?? there?.facts.gitFolder, LOCK_LOOKS.afterCrash);
    if (ref && there && (await there.commitOf(ref)) === from)
      await undoSwitch({ git: there.filesGit(), top, from, to });
    // A task that has been continued has been told of the conflict markers in its checkout.
    if (inCheckout && (await parts.reporter.ownerOf(checkout))?.outcome) {
      await undoSwitch({ git: inCheckout.git(repository), top, from, to });
      // A commit with the other side as a parent, but without its files, would silently take back that side's work.
      if (inCheckout === checkout) new Clone(top, repository).endMerge();
      else
        await inCheckout.update({
          mergedIn: inCheckout.record.mergedIn.filter(({ to: tip }) => tip !== checkout.record.tip),
        });
    }
    await checkout.update({ switching: null });
  });
}

/** Waits for another git to let go of an index, and says whether it has. */
function untilUnlocked(gitFolder: string | undefined, retries: number): Promise<boolean> {
  const look = () => assert(!gitFolder || !statsOf(join(gitFolder, "index.lock")));
  return pRetry(look, { retries, factor: 1, minTimeout: LOCK_LOOK_MS }).then(
    () => true,
    () => false,
  );
}

/** Moves a person's branch forward to a commit, with the files of the working tree that is on it. */
export async function advanceBranch(
  checkout: Checkout,
  repository: Repository,
  { branch, name, tip }: Extract<Target, { kind: "branch" }>,
  commit: string,
): Promise<Refusal | undefined> {
  const reason = `tiller: merge ${checkout.record.branch}`;
  const changed = (await diffTrees(repository.objectsGit, tip, commit)).flatMap(({ path, after }) =>
    after ? path : [],
  );
  const { needOther } = await repository.filtersOf(repository.filesGit(), changed);
  if (needOther.length > 0)
    return conflictAt(
      needOther.map((path) => fromFolder(checkout.record, path)),
      "These need a git filter that Tiller does not run",
      "Merge the branch yourself.",
    );
  if (branch && repository.isRewriting(branch))
    return refuse("conflict", `Nothing was changed. Finish the rebase or the bisect of ${name} first.`);

  const top = branch
    ? (await repository.workingTrees()).find((tree) => tree.branch === branch && statsOf(tree.top))?.top
    : repository.facts.top;
  // The main working tree of a submodule is listed by its git folder.
  const isHere = branch === (await repository.currentBranch());
  if (!branch && !isHere) return refuse("conflict", "Nothing was changed. Check out the branch to merge into first.");
  if (!top && !isHere) return void (await repository.moveRef(`refs/heads/${branch}`, tip, commit, reason));
  const there = isHere ? repository : await Repository.at(top ?? "", checkout.deps);
  if (!there) throw new Error(`${name} is checked out in ${top}, which git cannot open.`);

  const unfinished = Object.entries(UNFINISHED).find(([file]) => statsOf(join(there.facts.gitFolder, file)));
  if (unfinished)
    return refuse("conflict", `Nothing was changed. Finish the ${unfinished[1]} in ${there.facts.top} first.`);
  if (!(await untilUnlocked(there.facts.gitFolder, LOCK_LOOKS.beforeMerge)))
    return refuse(
      "conflict",
      `Nothing was changed. Another git command is at work in ${there.facts.top}. If none is, delete ${join(there.facts.gitFolder, "index.lock")}.`,
    );
  const ref = branch ? `refs/heads/${branch}` : "HEAD";
  const change = { git: there.filesGit(), top: there.facts.top, from: tip, to: commit };
  return switchThen(checkout, change, ref, async () => {
    if ((await there.unstoppable.currentBranch()) !== branch)
      throw new Error(`Another branch was checked out in ${there.facts.top} meanwhile.`);
    await there.moveRef(ref, tip, commit, reason);
  });
}
