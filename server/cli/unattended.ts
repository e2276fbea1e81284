import { setTimeout as sleep } from "node:timers/promises";
import { isKnownEvent, TillerError, type Question, type Task, type Tiller } from "tiller-client";
import { hostOf } from "@/server/core/approvals";
import { DAILY_LIMIT } from "@/server/core/daily-limit";
import { connect } from "./connect";
import { brief } from "./describe";
import { labelOf, type Update } from "./follow";
import { exitWith, indented, note } from "./output";

/** How long an unattended run waits for a server that has gone away. */
export const PATIENCE_SECONDS = 120;

/** A task that keeps asking for new things is wrapped up after this many refusals. */
const MOST_REFUSALS = 50;

const DENIAL =
  "This run is unattended, so nobody can approve it. Carry on without it, and say in your result what is left undone.";

const NO_ANSWER = "This run is unattended, so nobody can answer. Use your own judgement, and say what you assumed.";

const hasCode = (error: unknown, ...codes: string[]): boolean =>
  error instanceof TillerError && codes.includes(error.code);

/** Stands in for the person of a run: it refuses all that is put to people, and keeps a list of that. */
export class Unattended {
  private readonly done: string[] = [];
  private readonly refusals = new Map<string, number>();
  private readonly wrappedUp = new Set<string>();
  /** The denied calls that `auto` would have allowed. */
  private allowedByAuto = 0;
  private queue = Promise.resolve();

  constructor(private readonly rootId: string) {}

  take(update: Update): void {
    if (update.type !== "event" || !isKnownEvent(update.event)) return;
    const { event, task } = update;
    const label = labelOf(task, this.rootId);
    if (event.type === "task.continued") this.enqueue(async () => this.startAfresh(task.id));
    if (event.type === "task.held" && event.holderId === DAILY_LIMIT)
      this.enqueue((tiller) => this.stopAtDailyLimit(tiller, task.id, label));
    if (event.type === "question.escalated") this.enqueue((tiller) => this.settle(tiller, event.id, label));
    if (event.type === "question.opened" && event.question.to === "people")
      this.enqueue((tiller) => this.settle(tiller, event.question.id, label));
  }

  /** Says all that it has done. */
  async report({ status }: Task): Promise<void> {
    await this.queue;
    if (this.done.length === 0) return;
    note(`tiller: With --no-input, it:\n${indented(this.done.join("\n"), "  ")}`);
    if (this.allowedByAuto > 0) note(`tiller: --approvals auto would have allowed ${this.allowedByAuto} of these.`);
    if (status === "completed")
      note("tiller: The task completed, so the exit status is 0. Part of the job may be undone.");
  }

  private startAfresh(taskId: string): void {
    this.wrappedUp.delete(taskId);
    this.refusals.delete(taskId);
  }

  private enqueue(work: (tiller: Tiller) => Promise<void>): void {
    this.queue = this.queue
      .then(() => throughOutages(work))
      .catch((error: unknown) => exitWith(error, `The task may still be waiting. To see: tiller tail ${this.rootId}`));
  }

  private async settle(tiller: Tiller, id: string, label: string): Promise<void> {
    const question = await tiller.call("getQuestion", { path: { id } });
    if (question.status !== "open" || question.daily) return;
    const { kind, taskId, text } = question;
    const refusals = (this.refusals.get(taskId) ?? 0) + 1;
    try {
      if (kind === "limit" || kind === "stuck") return await this.stop(tiller, taskId, `${label}: ${brief(text)}`);
      if (refusals % MOST_REFUSALS === 0) await this.stop(tiller, taskId, `${label}: It asked ${refusals} times.`);
      await tiller.answer(id, kind === "approval" ? { decision: "deny", text: DENIAL } : NO_ANSWER);
      this.refusals.set(taskId, refusals);
      if (question.proposal?.contained) this.allowedByAuto += 1;
      this.done.push(`${kind === "approval" ? "denied" : "declined"} ${label} ${brief(subjectOf(question))}`);
    } catch (error) {
      if (!hasCode(error, "question_closed", "task_finished")) throw error;
    }
  }

  /** Any run may carry the limit's question, so this follows the hold. A task with no step has nothing to write up. */
  private async stopAtDailyLimit(tiller: Tiller, id: string, label: string): Promise<void> {
    const why = `${label}: The daily spend limit is reached.`;
    const { step } = await tiller.call("getTask", { path: { id } });
    try {
      if (step > 0) return await this.stop(tiller, id, why);
      await tiller.cancel(id, "The run is unattended, and the daily spend limit is reached.");
      this.done.push(`cancelled ${why}`);
    } catch (error) {
      if (!hasCode(error, "task_finished")) throw error;
    }
  }

  /** Wraps a task up. It is cancelled if it cannot be, or has been already: an external agent may ignore that. */
  private async stop(tiller: Tiller, taskId: string, why: string): Promise<void> {
    if (!this.wrappedUp.has(taskId) && (await wrapsUp(tiller, taskId))) {
      this.wrappedUp.add(taskId);
      this.done.push(`wrapped up ${why}`);
    } else {
      await tiller.cancel(taskId, "The run is unattended, and this task did not wrap up.");
      this.done.push(`cancelled ${why}`);
    }
  }
}

async function wrapsUp(tiller: Tiller, id: string): Promise<boolean> {
  try {
    const { results } = await tiller.wrapUp(id);
    return !results.some(({ taskId, error }) => taskId === id && error);
  } catch (error) {
    if (hasCode(error, "unsupported", "limit_reached")) return false;
    throw error;
  }
}

function subjectOf(question: Question): string {
  const { proposal, text } = question;
  if (!proposal) return `the question: ${text}`;
  const host = hostOf(question);
  if (host) return `the host ${host}`;
  const outside = proposal.unsandboxed ? ", outside the sandbox" : "";
  return `${proposal.tool}${outside}: ${proposal.subject ?? proposal.detail.replaceAll(/\s+/g, " ")}`;
}

/** Each attempt connects anew, since a restarted server has a new local token. */
async function throughOutages(work: (tiller: Tiller) => Promise<void>): Promise<void> {
  const deadline = Date.now() + PATIENCE_SECONDS * 1000;
  while (true) {
    try {
      return await work(connect());
    } catch (error) {
      if (Date.now() > deadline || !hasCode(error, "unreachable", "unavailable", "bad_reply")) throw error;
      await sleep(500);
    }
  }
}
