import { join } from "node:path";
import type { DriverCommand } from "@/server/core/commands";
import { LIMITS } from "@/server/core/limits";
import type { WorkerTask } from "@/server/core/ports";
import { errorText } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import { cutMiddle } from "@/server/core/text";
import { forkFolderNote } from "@/server/core/wording";
import type { WorkspaceDeps } from "@/server/workspace/deps";
import type { Repository } from "@/server/workspace/git/repository";
import type { Parts } from "@/server/workspace/parts";
import { applyFork, startOfFork } from "@/server/workspace/rewinds/forking";
import { isUndone } from "./bases";
import { placeBranch } from "./branch";
import { repositoryOf, type Checkout } from "./checkout";
import type { Checkouts } from "./checkouts";
import { Clone } from "./clone";
import { fill, makeClone } from "./fill";
import { takeSnapshot } from "./snapshot";
import type { Target } from "./work";

const SETUP_OUTPUT_CHARACTERS = 4000;

const tell = (text: string): DriverCommand => ({ type: "tellOfFiles", text });

const warn = (text: string): DriverCommand => ({ type: "reportWarning", text });

/** Gives an isolated task a checkout that is ready for work. Each part is safe to repeat after a crash. */
export async function openCheckout(task: WorkerTask, parts: Parts, signal: AbortSignal): Promise<void> {
  const { checkouts, deps } = parts;
  const checkout = (await checkouts.of(task.state)) ?? (await addCheckout(task.state, checkouts, deps, signal));
  // A backup that is served from its own folder must not work in the checkouts of the original.
  if (task.state.worktree?.open && task.state.worktree.folder !== checkout.folder)
    throw new Error(`It was working in ${task.state.worktree.folder}, which is not in this data folder.`);
  if (task.state.worktree?.open && !task.state.worktree.preparing && checkout.record.files === "ready") return;

  const notes = await checkout.use(signal, async (repository) => {
    const { fork, step } = task.state;
    const start = fork && step === 0 && !checkout.hasFiles ? await startOfFork(parts, fork, repository) : null;
    const news = checkout.hasFiles
      ? await refresh(checkout, repository)
      : await startAfresh(task.state, checkout, checkouts, repository);
    if (start) {
      await checkout.update({ tip: start.tip, bases: [start.base], into: start.into ?? checkout.record.into });
      news.push(forkFolderNote(checkout.folder));
    }
    const { tip, bases } = checkout.record;
    const branch = await placeBranch(checkout, repository, tip);
    const worktree = { folder: checkout.folder, branch, base: bases[0] ?? tip };
    const events = [
      ...(task.state.worktree?.open ? [] : [{ type: "worktree.opened", worktree } as const]),
      ...(checkout.record.files === "ready" ? [] : [{ type: "worktree.preparing" } as const]),
    ];
    await task.record(...events.map((event) => ({ type: "recordFiles", event }) as const), ...news.map(tell));
    if (checkout.hasFiles) return [];
    await checkout.update({ files: "writing" });
    const missing = await fill(checkout, repository, signal);
    if (start) missing.push(...(await applyFork(parts, task.state, checkout, start)));
    await checkout.update({ files: "written" });
    return missing;
  });
  if (notes.length > 0) await task.record(...notes.map(tell), ...notes.map(warn));
  if (task.state.worktree?.preparing) await setUp(task, checkout, signal);
  if (task.state.fork && task.state.step === 0) await parts.reporter.reportChanges(task.state);
}

async function addCheckout(
  task: TaskState,
  checkouts: Checkouts,
  deps: WorkspaceDeps,
  signal: AbortSignal,
): Promise<Checkout> {
  const repository = await repositoryOf(task.workspace, deps, signal);
  const { prefix } = repository.facts;
  const parent = await checkouts.workedInBy({ ...task, worktree: null });
  const into = parent ? parent.record.into : (task.base ?? (await repository.currentBranch()));
  const tip = task.base ? await repository.tipOf(task.base) : await repository.commitOf("HEAD");
  if (!tip) throw new Error(task.base ? `There is no branch ${task.base}.` : `${task.workspace} has no commit yet.`);
  // Its start is settled with its files, since a parent's can change until then.
  return checkouts.add(task, { prefix, parent: parent?.name ?? null, into, tip });
}

/** Picks the commit for new files: the task's unmerged work if its branch has any, or else its target as that is now. */
async function startAfresh(
  task: TaskState,
  checkout: Checkout,
  checkouts: Checkouts,
  repository: Repository,
): Promise<string[]> {
  await checkouts.removeFiles(checkout);
  const { branch, tip, saved } = checkout.record;
  const hadCheckout = task.worktree?.open === false;
  if (branch && saved && (await repository.commitOf(tip))) {
    return hadCheckout
      ? ["Your checkout has been made again from your branch. What git ignores is no longer there."]
      : [];
  }
  const target = await checkouts.targetOf(checkout, repository);
  const start = await tipOf(target, repository);
  const earlier = await fateOfEarlierWork(checkout, repository, target);
  await checkout.update({
    tip: start,
    bases: [start],
    landings: [],
    conflicted: [],
    unresolved: [],
    saved: null,
    discarded: false,
    settledStep: task.step,
  });
  if (!hadCheckout) return [];
  return [
    `${earlier}You have a new checkout at the same path, from ${target.name} as that is now. Read a file again before you rely on it.`,
  ];
}

async function fateOfEarlierWork({ record }: Checkout, repository: Repository, target: Target): Promise<string> {
  if (record.discarded) return "Your earlier work was discarded. ";
  if (!record.merged) return "";
  const landing = record.landings.at(-1);
  return landing && target.kind === "branch" && (await isUndone(landing, repository, target.tip))
    ? `Your earlier work was merged, but ${target.name} no longer has it. `
    : "Your earlier work has been merged. ";
}

async function tipOf(target: Target, repository: Repository): Promise<string> {
  if (target.kind === "branch") return target.tip;
  return (await target.checkout.alone(undefined, () => takeSnapshot(target.checkout, repository))).commit;
}

/** Mends a clone that has gone, and tells one that has not where the target's branch is now. */
async function refresh(checkout: Checkout, repository: Repository): Promise<string[]> {
  // The person may have deleted the branch, and pruned its commits.
  if (!(await repository.commitOf(checkout.record.tip)))
    await checkout.update({ tip: (await takeSnapshot(checkout, repository)).commit });
  const clone = new Clone(checkout.top, repository);
  if (!clone.exists) {
    await makeClone(checkout, repository);
    return ["Your checkout's .git was missing, and has been made again from your saved work."];
  }
  const { into, intoTip } = checkout.record;
  const tip = into && (await repository.tipOf(into));
  const ref = `refs/heads/${into}`;
  const { refs, headRef } = clone.read();
  if (!tip || tip === intoTip || refs.get(ref) !== intoTip || headRef === ref) return [];
  await clone.write(ref, `${tip}\n`);
  await checkout.update({ intoTip: tip });
  return [];
}

/** Runs the set-up command. Its failure is told to the model, which may be able to mend it. */
async function setUp(task: WorkerTask, checkout: Checkout, signal: AbortSignal): Promise<void> {
  const { workspace, files } = checkout.record;
  const command = files === "ready" ? undefined : checkout.deps.settings.current().worktrees.get(workspace)?.setup;
  const ran = command ? await runSetup(task, command, checkout, signal) : null;
  await checkout.use(signal, async (repository) => {
    if (files === "ready") return;
    const { tree, ignored, skipped } = await takeSnapshot(checkout, repository);
    await checkout.update({
      files: "ready",
      afterSetup: { tree, ignored: [...ignored, ...skipped.map(({ path }) => path)], atMs: Date.now() },
    });
  });
  const problems = ran?.failure ? [ran.blocked, ran.failure, ran.output] : [ran?.blocked];
  const text = problems.filter(Boolean).join("\n");
  const said = text ? [tell(text), warn(text)] : [];
  await task.record(
    {
      type: "recordFiles",
      event: { type: "worktree.prepared", ...(ran && !ran.failure && { setupOutput: ran.output }) },
    },
    ...said,
  );
}

async function runSetup(
  task: WorkerTask,
  command: string,
  { top, record, deps }: Checkout,
  signal: AbortSignal,
): Promise<{ output: string; failure?: string; blocked?: string }> {
  const named = `The checkout's set-up command, ${command},`;
  // It runs the checkout's own scripts, which an agent may have written.
  const noSandbox = await deps.shell.unavailableBecause();
  if (noSandbox)
    return { output: "", failure: `${named} was not run, since commands cannot be sandboxed here: ${noSandbox}` };
  const onReached = (host: string) => task.record({ type: "noteReached", host });
  const connector = { taskId: task.state.id, from: "command", onReached } as const;
  const sandbox = { mayWrite: "files", task: task.state, connector } as const;
  const result = await deps.shell
    .run({ command, seconds: LIMITS.setupSeconds, workspace: join(top, record.prefix), sandbox, signal })
    .catch((error: unknown) => errorText(error));
  signal.throwIfAborted();
  if (typeof result === "string") return { output: "", failure: `${named} could not be run: ${result}` };
  const output = cutMiddle(result.output.trim(), SETUP_OUTPUT_CHARACTERS);
  const blocked = result.refusals.length > 0 ? howToAllow(result.refusals) : undefined;
  if (result.exitCode === 0) return { output, blocked };
  return {
    output,
    blocked,
    failure: `${named} ${result.timedOut ? "timed out" : `failed with exit code ${result.exitCode}`}. Its output:`,
  };
}

const howToAllow = (refusals: string[]): string =>
  `The sandbox kept the checkout's set-up from a host. ${refusals.join(" ")} To allow a host for good, a person lists it under sandbox.allowed_domains in tiller.yaml.`;
