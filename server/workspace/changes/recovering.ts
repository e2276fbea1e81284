import { rmSync } from "node:fs";
import type { TaskState } from "@/server/core/state";
import type { Checkout } from "@/server/workspace/checkouts/checkout";
import { saveMeanwhile } from "@/server/workspace/checkouts/closing";
import { revertedBy } from "@/server/workspace/checkpoints/file-change";
import { keyOf } from "@/server/workspace/data-files";
import type { Parts } from "@/server/workspace/parts";
import { saveAgain } from "./ended";
import { reverted } from "./reverting";
import { applySettlement } from "./settling";
import type { Act, NotedAct, Settlement } from "./under-way";
import { fromFolder } from "./views";

/** Brings logs and branches in line with the files, after a crash in an act. Call it before any task carries on. */
export async function recoverAct(parts: Parts, { file, act }: { file: string; act: NotedAct }): Promise<void> {
  const { ledger } = parts.deps;
  try {
    const task = await ledger.state(act.task.id);
    if (task?.createdAt !== act.task.createdAt) return;
    const since = new Set((await ledger.store.events(task.id, act.task.seq)).map(({ type }) => type));
    if (act.revert && !since.has("files.reverted")) await tellOfRevert(parts, task, act.revert);
    if (!act.settlement) await reportAll(parts, task);
    else if (!since.has(act.settlement.event.type)) await finishSettlement(parts, task, act.settlement);
  } finally {
    // By the next start, the task may have new work that the note knows nothing of.
    rmSync(file, { force: true });
  }
}

async function tellOfRevert(parts: Parts, task: TaskState, { by, calls }: NonNullable<Act["revert"]>): Promise<void> {
  const paths = parts.checkpoints
    .storeOf(task.workspace)
    .changesOf(keyOf(task))
    .slice(calls)
    .filter(({ cause }) => cause === "revert")
    .flatMap((call) => revertedBy(call).map((path) => fromFolder(call, path)));
  if (paths.length > 0) await parts.reporter.record(task, () => reverted(paths, by));
}

async function finishSettlement(parts: Parts, task: TaskState, settlement: Settlement): Promise<void> {
  const checkout = await parts.checkouts.of(task);
  // A merged checkout that is still there stays, since a person may have edited it while Tiller was down.
  const mustStay = checkout?.hasFiles && settlement.event.type === "worktree.merged" && !settlement.state.onDisk;
  if (!checkout || !task.outcome || mustStay) return;
  await checkout.use(undefined, (repository) => applySettlement(parts, { task, checkout, repository }, settlement));
}

/** Tells of a task's files, and of those of each checkout that it works in or may have been merged into. */
async function reportAll(parts: Parts, task: TaskState): Promise<void> {
  const { checkouts, reporter } = parts;
  const above = ({ record }: Checkout) => (record.parent ? checkouts.named(record.parent) : null);
  await reporter.reportChanges(task);
  for (let checkout = await checkouts.workedInBy(task); checkout; checkout = above(checkout))
    await saveAndReport(parts, checkout);
}

async function saveAndReport(parts: Parts, checkout: Checkout): Promise<void> {
  const task = await parts.reporter.ownerOf(checkout);
  if (!task || !(checkout.hasFiles || checkout.record.branch)) return;
  if (task.outcome)
    return void (await checkout.use(undefined, (repository) => saveAgain(parts, { task, checkout, repository })));
  await parts.reporter.reportChanges(task);
  await saveMeanwhile(parts, task);
}
