import type { TaskState } from "@/server/core/state";
import type { Repository } from "@/server/workspace/git/repository";
import type { Checkout } from "./checkout";

const LONGEST_NAME = 40;

/** Another task may take a name between the look at the branches and the making of one. */
const NAMING_TRIES = 20;

/** A private run's branch tells nothing of it, since everyone who has the repository sees that. */
export function branchNameFor(task: TaskState): string {
  const words = task.private ? [] : ((task.name ?? task.title).toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []);
  const whole = words.join("-");
  const cut = whole.length > LONGEST_NAME ? whole.slice(0, LONGEST_NAME + 1).replace(/-[^-]*$/, "") : whole;
  return `tiller/${cut.slice(0, LONGEST_NAME).toWellFormed() || task.id}`;
}

/** Whether a ref of the clone has a name that Tiller gives this checkout's branch. */
export function isOwnBranch({ record }: Checkout, ref: string): boolean {
  const names = [ref, ref.replace(/-\d+$/, "")];
  return [record.wantedBranch, flattened(record.wantedBranch)].some((stem) => names.includes(`refs/heads/${stem}`));
}

/** For a repository with a branch named `tiller`, where no other can begin with `tiller/`. */
const flattened = (name: string): string => name.replace("/", "-");

/** Puts the checkout's branch at a commit. If a person has moved that branch or is on it, a new one is made. */
export async function placeBranch(checkout: Checkout, repository: Repository, commit: string): Promise<string> {
  const { branch, placed } = checkout.record;
  const now = branch && (await repository.tipOf(branch));
  // A person who has only added commits to the branch has all of the task's work on it still.
  const hasIt = now && (now === commit || (!placed.includes(now) && (await repository.isAncestor(commit, now))));
  if (branch && hasIt) return branch;
  if (branch && now && (await isTillers(checkout, repository, now))) {
    await checkout.update({ placed: [now, commit] });
    await repository.moveRef(`refs/heads/${branch}`, now, commit, "tiller: save");
    return branch;
  }
  for (let tries = 1; ; tries += 1) {
    const name = freeName(checkout.record.wantedBranch, await repository.branches());
    await checkout.update({ branch: name, placed: [commit] });
    try {
      await repository.moveRef(`refs/heads/${name}`, null, commit, "tiller: start");
      return name;
    } catch (error) {
      await checkout.update({ branch, placed });
      if (tries === NAMING_TRIES || !(await repository.tipOf(name))) throw error;
    }
  }
}

/** Deletes the checkout's branch. One that a person has moved or is on stays, and its name is returned. */
export async function dropBranch(checkout: Checkout, repository: Repository): Promise<string | null> {
  const { branch } = checkout.record;
  const now = branch && (await repository.tipOf(branch));
  const mayGo = now && (await isTillers(checkout, repository, now));
  if (mayGo) await repository.moveRef(`refs/heads/${branch}`, now, null, "tiller: delete");
  await checkout.update({ branch: null, placed: [] });
  return now && !mayGo ? branch : null;
}

async function isTillers(
  { record: { branch, placed } }: Checkout,
  repository: Repository,
  now: string,
): Promise<boolean> {
  if (!branch || !placed.includes(now) || repository.isRewriting(branch)) return false;
  return (await repository.workingTrees()).every((tree) => tree.branch !== branch);
}

function freeName(wanted: string, branches: string[]): string {
  // Some file systems ignore case. No branch can have a name that is a folder of another's.
  const taken = branches.map((name) => name.toLowerCase());
  const stem = taken.includes("tiller") ? flattened(wanted) : wanted;
  for (let number = 1; ; number += 1) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!taken.some((other) => `${other}/`.startsWith(`${name.toLowerCase()}/`))) return name;
  }
}
