import type { Catalog } from "@/server/core/assign";
import { budgetGauges } from "@/server/core/budget";
import type { CommandOf, MessageCopy } from "@/server/core/commands";
import type { TaskEvent } from "@/server/core/events";
import { lineageOf } from "@/server/core/lineage";
import { contentOf } from "@/server/core/message-content";
import { noSuchTask, refuse, type Refusal, type Result } from "@/server/core/refusal";
import type { Message } from "@/server/core/shapes";
import type { TaskState } from "@/server/core/state";
import { automation, type Limits } from "@/server/core/vocabulary";
import { changeModel } from "./edits";
import { copyIdOf } from "./ids";
import { withoutOutdated } from "./limit-changes";
import type { Transaction } from "./transaction";

/** A person continues, retries or rewinds a task, whose ancestors may have ended. */
export async function startAgain(
  tx: Transaction,
  id: string,
  command: CommandOf<"continue" | "retry" | "rewind">,
  catalog: Catalog,
): Promise<Result<TaskState>> {
  const task = await tx.task(id);
  if (!task) return noSuchTask(id);
  const ended = (await tx.ancestorsOf(task)).filter((ancestor) => ancestor.outcome);
  const refusal = refuseInClosedCheckout(task, ended);
  if (refusal) return refusal;

  // No question can open on a task that has ended, so what is left of its budget becomes this task's own limit.
  const limits: Limits = {};
  for (const limited of ended) {
    const own = budgetGauges({ ...task, limits: limited.limits }, await tx.store.usageBelow(task), tx.now);
    const whole = budgetGauges(limited, await tx.store.usageBelow(limited), tx.now);
    for (const [index, { name, value, spent }] of whole.entries()) {
      const limit = (own[index]?.spent ?? 0) + Math.max(0, value - spent);
      limits[name] = Math.min(limit, limits[name] ?? task.limits[name] ?? limit);
    }
  }
  const started = await tx.apply(id, { ...command, limits });
  if (started.error) return started;

  // The person may have corrected the configuration since the task ended.
  const problem = catalog.problem();
  if (problem) await tx.apply(id, { type: "reportWarning", text: problem });
  if (!task.external) await changeModel(tx, task, task.model, automation("configuration"), catalog);
  return started;
}

/** An ended task cannot start again in the checkout of another that has ended. `others` includes its ancestors. */
export function refuseInClosedCheckout(task: TaskState, others: TaskState[]): Refusal | undefined {
  const owner = others.find(({ outcome, worktree }) => outcome && worktree?.folder === task.folder);
  return owner && task.outcome && !task.isolated
    ? refuse("invalid_input", `It worked in the checkout of ${owner.id}, which has ended. Continue that task instead.`)
    : undefined;
}

/** New copies of the messages that a task's latest failure left undelivered. */
export async function undeliveredCopies(tx: Transaction, task: TaskState): Promise<MessageCopy[]> {
  const log = await tx.store.events(task.id, 0);
  // Undoing a rewind brings back the failure that came before it.
  const events = lineageOf(log);
  const ids = events
    .slice(events.findLastIndex((event) => event.type === "task.continued" && !event.rewinds) + 1)
    .flatMap((event) => (event.type === "message.undelivered" ? event.ids : []));
  const messages = await withoutOutdated(tx, task, await tx.store.messagesOf(task.id, ids));
  return copiesOf(messages, log);
}

/** It leaves out standing messages, which a task that starts again gets anyway. */
export function copiesOf(undelivered: Message[], log: TaskEvent[]): MessageCopy[] {
  const taken = new Set(log.flatMap((event) => (event.type === "message.queued" ? event.id : [])));
  return undelivered
    .filter(({ standing }) => !standing)
    .map(({ id: copyOf, when, step, author, ...content }) => {
      // One that was in the failed request had waited for its turn already.
      const stillWaits = when === "after_turn" && step === null;
      // A rewind that has been undone may have sent a copy already.
      let id = copyIdOf(copyOf);
      while (taken.has(id)) id = copyIdOf(id);
      taken.add(id);
      return { id, copyOf, ...contentOf(content), when: stillWaits ? when : "next_step", author };
    });
}
