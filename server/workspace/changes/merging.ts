import type { Merge } from "@/server/core/changes";
import { conflictAt } from "@/server/core/file-refusals";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import type { Author } from "@/server/core/vocabulary";
import { describe } from "@/server/core/wording";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import { takeSnapshot } from "@/server/workspace/checkouts/snapshot";
import {
  asLanded,
  measure,
  mergedWork,
  previewMerge,
  publish,
  type Target,
  type Work,
} from "@/server/workspace/checkouts/work";
import type { Repository } from "@/server/workspace/git/repository";
import { diffTrees } from "@/server/workspace/git/trees";
import { Lock } from "@/server/workspace/lock";
import type { Parts } from "@/server/workspace/parts";
import { whileMerging } from "@/server/workspace/watching";
import { onEnded, saveAgain, type Job } from "./ended";
import { advanceBranch, switchThen } from "./landing";
import { mergeMessageOf, mustSquash } from "./reading";
import { notAsShown, NOTHING_TO_MERGE, offBranch } from "./refusals";
import { settle } from "./settling";
import { fromFolder } from "./views";

export type MergeRequest = Merge & {
  by: Author;
  /** Where an agent's merge lands, which is where that agent works. */
  targetFor?: (repository: Repository, checkout: Checkout) => Promise<Target>;
};

/** Merges the checkouts of tasks that have ended. */
export class Merging {
  /** One merge at a time lands in each repository. */
  private readonly landings = new Map<string, Lock>();

  constructor(private readonly parts: Parts) {}

  merge(asked: TaskState, request: MergeRequest, signal: AbortSignal): Promise<Result<null>> {
    return onEnded(this.parts, asked, "merge its work", signal, async (job) => {
      const { commonFolder } = job.repository.facts;
      const lock = this.landings.get(commonFolder) ?? new Lock();
      this.landings.set(commonFolder, lock);
      return this.mergeSaved(job, request, (work) => lock.alone(signal, work), signal);
    });
  }

  private async mergeSaved(
    job: Job,
    request: MergeRequest,
    inTurn: <T>(work: () => Promise<T>) => Promise<T>,
    signal: AbortSignal,
  ): Promise<Refusal | undefined> {
    const { task, checkout, repository } = job;
    const { checkouts, views } = this.parts;
    if (!checkout.hasFiles && !checkout.record.branch) return checkout.record.merged ? undefined : NOTHING_TO_MERGE;
    const saved = await saveAgain(this.parts, job);
    const findTarget = async () =>
      (await request.targetFor?.(repository, checkout)) ?? checkouts.targetOf(checkout, repository);
    const measured = async (target: Target) => {
      const work = await measure(checkout, repository, saved, target);
      const { version } = await views.ofBranch(task, checkout, repository, work);
      return request.version && request.version !== version ? null : work;
    };

    const first = await findTarget();
    const land = async (): Promise<Result<{ work: Work; commit: string }>> => {
      const work = await measured(first.kind === "branch" ? await findTarget() : first);
      if (!work) return notAsShown("merged");
      if (!work.hasChanges)
        return (await mergedWork(checkout, repository, work))
          ? accept({ work, commit: work.target.tip })
          : NOTHING_TO_MERGE;
      const landed = await (work.target.kind === "branch"
        ? this.landOnBranch(job, work, work.target, request)
        : this.landInCheckout(job, work, work.target.checkout, request));
      return landed.error ? landed : accept({ work, commit: landed.value });
    };
    const landed = await (first.kind === "branch" ? inTurn(land) : first.checkout.alone(signal, land));
    if (landed.error) return landed;
    await this.settle({ ...job, repository: repository.unstoppable }, landed.value.work, landed.value.commit, request);
    return undefined;
  }

  private async landOnBranch(
    { checkout, repository }: Job,
    work: Work,
    target: Extract<Target, { kind: "branch" }>,
    { by, message, squash }: MergeRequest,
  ): Promise<Result<string>> {
    const { tree, conflicts, isMerged } = await previewMerge(checkout, repository, work, target.tip);
    if (conflicts.length > 0) return conflictWith(checkout, target, conflicts);
    if (isMerged) return accept(target.tip);
    const squashes = squash || (await mustSquash(repository, work));
    const isFastForward = !squashes && message === undefined && work.base === target.tip;
    const parents = squashes ? [target.tip] : [target.tip, work.commit];
    const commit = isFastForward
      ? work.commit
      : await repository.commit(tree, parents, message ?? mergeMessageOf(checkout));
    const advance = () => advanceBranch(checkout, repository, target, commit);
    // An agent's merge is a call of its own, and so among its changes.
    if (by.kind !== "person" || target.branch !== (await repository.currentBranch()))
      return (await advance()) ?? accept(commit);
    const paths = (await diffTrees(repository.objectsGit, target.tip, commit)).map(({ path }) => path);
    return (await whileMerging(this.parts, repository.facts.top, paths, advance)) ?? accept(commit);
  }

  /** The work becomes changes to the files of a checkout above, which commits them with its own. */
  private async landInCheckout(
    { task, checkout, repository }: Job,
    work: Work,
    above: Checkout,
    { by, squash }: MergeRequest,
  ): Promise<Result<string>> {
    const { checkouts, reporter } = this.parts;
    const owner = await reporter.ownerOf(above);
    if (!owner || !above.hasFiles)
      return refuse(
        "conflict",
        "Nothing was changed: the checkout that it merges into has just been removed. Try again.",
      );
    const before = await takeSnapshot(above, repository);
    if (before.isOffBranch) return offBranch("the checkout that it merges into");
    const { tree, conflicts, isMerged } = await previewMerge(checkout, repository, work, before.commit);
    if (conflicts.length > 0) return conflictWith(checkout, work.target, conflicts);
    if (isMerged) return accept(before.commit);
    // The history of a checkout further down has commits of those between, whose files this merge does not bring.
    const keepsCommits = !squash && checkout.record.parent === above.name && !(await mustSquash(repository, work));
    const change = { git: above.git(repository), top: above.top, from: before.commit, to: tree };
    const mergedIn = [...above.record.mergedIn, { from: work.base, to: work.commit, keepsCommits }];
    const refusal = await switchThen(checkout, change, null, () => above.update({ used: true, mergedIn }));
    if (refusal) return refusal;

    const sure = repository.unstoppable;
    if (owner.worktree?.open) await publish(above, sure, await checkouts.workOf(above, sure));
    else await saveAgain(this.parts, { task: owner, checkout: above, repository: sure });
    const view = await this.parts.views.ofBranch(owner, above, sure, await checkouts.workOf(above, sure));
    const text = `${describe(by)} merged the work of the subagent ${task.name ?? task.agent} into your checkout.`;
    await reporter.record(owner, (now) => [
      ...reporter.changesNews(now, view),
      ...(now.worktree?.open ? reporter.branchNews(now, above) : []),
      ...(by.kind === "person" ? [{ type: "tellOfFiles", text } as const] : []),
    ]);
    return accept(above.record.tip);
  }

  /** Notes that the work is merged, and removes the checkout unless it has something that nothing else has. */
  private async settle(job: Job, work: Work, commit: string, { by, deleteIgnored }: MergeRequest): Promise<void> {
    const { task, checkout, repository } = job;
    const { record } = checkout;
    const merged = work.hasChanges
      ? { from: work.base, to: work.commit }
      : await mergedWork(checkout, repository, work);
    const mayGo = new Set(deleteIgnored);
    const stays = work.skipped.length > 0 || work.ignored.some((path) => !mayGo.has(fromFolder(record, path)));
    const into = work.target.name;
    await settle(this.parts, job, {
      fields: { merged, saved: null, ...asLanded(record, work, commit), conflicted: [], settledStep: task.step },
      event: { type: "worktree.merged", by, into, commit },
      state: { status: "merged", into, skipped: work.skipped.length, onDisk: stays },
    });
  }
}

const conflictWith = ({ record }: Checkout, { name }: Target, paths: string[]): Refusal =>
  conflictAt(
    paths.map((path) => fromFolder(record, path)),
    `Its work conflicts with ${name}`,
  );
