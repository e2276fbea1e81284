import type { Command, SubtreeControl, TaskCommand } from "@/server/core/commands";
import { consequencesOf, type Consequence } from "@/server/core/consequences";
import { decide } from "@/server/core/decide";
import type { TaskEvent } from "@/server/core/events";
import { LIMITS } from "@/server/core/limits";
import { project } from "@/server/core/projections";
import { accept, noSuchTask, type Result } from "@/server/core/refusal";
import type { ControlResult, Message, Question } from "@/server/core/shapes";
import { dayOf } from "@/server/core/spend";
import { initialState, parentOf, rootOf, type TaskState } from "@/server/core/state";
import { cancelBelow, inheritedFrom } from "@/server/core/subtree";
import { cutToBytes } from "@/server/core/text";
import type { Assignment } from "@/server/core/vocabulary";
import { outcomeNotice } from "@/server/core/wording";
import type { Change } from "@/server/store/commit";
import type { Store } from "@/server/store/store";
import { newsToParent, passOnStanding, sendMissedStanding } from "./standing";

/** A command that a task has accepted, and whose consequences are still to follow. */
type Applied = { command: Command; before: TaskState; task: TaskState; events: TaskEvent[] };

/** The whole of the result that a command gives a call, if it gives one. */
function wholeResultIn(command: Command): string | undefined {
  if (command.type === "finishCall") return command.whole ?? command.output;
  return command.type === "observe" && command.seen.type === "result" ? command.seen.output : undefined;
}

/**
 * Commands to the tasks of one run, which commit together. A cause and its consequences, such as
 * a child's end and its parent's notice, can therefore never be parted by a crash.
 */
export class Transaction {
  readonly now = new Date().toISOString();
  private readonly staged = new Map<string, Change>();
  private readonly read = new Map<string, TaskState>();
  /** Each task as it was before this transaction. */
  readonly asFirstRead: TaskState[] = [];
  private liveAreRead = false;

  constructor(
    readonly rootId: string,
    readonly store: Store,
    private readonly load: (id: string) => Promise<TaskState | null>,
  ) {}

  get changes(): Change[] {
    return [...this.staged.values()];
  }

  /** The task as this transaction has left it. A task of another run is not found. */
  async task(id: string): Promise<TaskState | null> {
    const task = this.read.get(id) ?? (await this.load(id));
    if (!task || rootOf(task) !== this.rootId) return null;
    return this.remember(task);
  }

  /** The latest state of a task that this transaction has already read. */
  current(task: TaskState): TaskState {
    return this.read.get(task.id) ?? task;
  }

  async ancestorsOf(task: TaskState): Promise<TaskState[]> {
    const ancestors = await Promise.all(task.ancestors.map((id) => this.task(id)));
    return ancestors.filter((ancestor) => ancestor !== null);
  }

  /** Parents come before their children. */
  async liveDescendants(id: string): Promise<TaskState[]> {
    if (!this.liveAreRead) {
      for (const task of await this.store.liveTasksIn(this.rootId)) this.remember(task);
      this.liveAreRead = true;
    }
    return [...this.read.values()]
      .filter((task) => !task.outcome && task.ancestors.includes(id))
      .toSorted((a, b) => a.ordinal - b.ordinal);
  }

  async runSize(): Promise<number> {
    return (await this.store.runSize(this.rootId)) + this.changes.filter(({ events }) => events[0]?.seq === 1).length;
  }

  create(id: string, assignment: Assignment): TaskState {
    const created = { seq: 1, at: this.now, type: "task.created" as const, ...assignment };
    const task = initialState(id, created);
    this.stage(task, [created]);
    return task;
  }

  /** Gives the task's state after the command and all that follows from it. */
  async apply(id: string, command: TaskCommand): Promise<Result<TaskState>> {
    const applied = await this.applyAlone(id, command);
    if (applied.error) return applied;
    await this.followConsequences(applied.value);
    return accept(this.current(applied.value.task));
  }

  /**
   * Cancels, wraps up, pauses or resumes a task and each live one under it, whoever asks. It reaches the descendants
   * even if the task itself has ended or refuses. Each live task has a result, parents first.
   */
  async control(id: string, control: SubtreeControl): Promise<ControlResult[]> {
    const top = await this.task(id);
    const live = [...(top?.outcome === null ? [top] : []), ...(await this.liveDescendants(id))];
    const results: ControlResult[] = [];
    const accepted: Applied[] = [];
    for (const { id: taskId } of live) {
      const applied = await this.applyAlone(taskId, control);
      results.push({ taskId, error: applied.error });
      if (!applied.error) accepted.push(applied.value);
    }
    // Consequences wait until every task has the control. A cancelled parent would otherwise pass its child's
    // question on to people, just before the child's own cancel closes that question.
    for (const applied of accepted) await this.followConsequences(applied);
    return results;
  }

  /**
   * Makes a new or continued task a live child of its parent, and gives it the standing messages that it lacks. `call`
   * is the parent's call that started it.
   */
  async joinParent(child: TaskState, { call, inherits }: { call: number | null; inherits: boolean }): Promise<void> {
    const parentId = parentOf(child);
    const parent = parentId && (await this.apply(parentId, { type: "noteChild", childId: child.id, call }));
    await sendMissedStanding(this, this.current(child));
    if (!parent || parent.error || !inherits) return;
    for (const control of inheritedFrom(parent.value)) await this.control(child.id, control);
  }

  /** Stores today's limit for all runs, together with the events of the task whose question this has answered. */
  raiseDailyLimit(taskId: string, limitUsd: number): void {
    const change = this.staged.get(taskId);
    if (change) change.raise = { day: dayOf(this.now), limitUsd };
  }

  /** A task's messages and questions, with this transaction's changes. */
  async exchangesOf(id: string): Promise<{ messages: Message[]; questions: Question[] }> {
    const [messages, questions] = await Promise.all([this.store.messagesOf(id), this.store.questionsOf(id)]);
    const byId = {
      messages: new Map(messages.map((m) => [m.id, m])),
      questions: new Map(questions.map((q) => [q.id, q])),
    };
    for (const event of this.staged.get(id)?.events ?? []) project(id, byId, event);
    return { messages: [...byId.messages.values()], questions: [...byId.questions.values()] };
  }

  async outcomeOf(task: TaskState): Promise<string> {
    const { messages, questions } = await this.exchangesOf(task.id);
    return outcomeNotice(task, await newsToParent(this, task, messages), questions);
  }

  /** A task's events after the one with this number, those of this transaction included. */
  async eventsOf(id: string, after = 0): Promise<TaskEvent[]> {
    const staged = this.staged.get(id)?.events.filter(({ seq }) => seq > after) ?? [];
    return [...(await this.store.events(id, after)), ...staged];
  }

  private remember(task: TaskState): TaskState {
    if (!this.read.has(task.id)) this.asFirstRead.push(task);
    this.read.set(task.id, this.current(task));
    return this.current(task);
  }

  private stage(task: TaskState, events: TaskEvent[]): Change {
    const earlier = this.staged.get(task.id);
    const change = {
      before: this.read.get(task.id) ?? null,
      ...earlier,
      task,
      events: [...(earlier?.events ?? []), ...events],
    };
    this.staged.set(task.id, change);
    this.read.set(task.id, task);
    return change;
  }

  private async applyAlone(id: string, command: Command): Promise<Result<Applied>> {
    const before = await this.task(id);
    if (!before) return noSuchTask(id);
    const decided = decide(before, command, this.now);
    if (decided.error) return decided;
    const { task, events } = decided.value;
    const [first] = events;
    const change = first && this.stage(task, events);
    const whole = first?.type === "call.finished" && first.cut ? wholeResultIn(command) : undefined;
    if (change && whole !== undefined)
      (change.outputs ??= new Map()).set(first.seq, cutToBytes(whole, LIMITS.resultBytesStored));
    return accept({ command, before, task, events });
  }

  private async followConsequences({ command, before, task, events }: Applied): Promise<void> {
    if (events.length === 0) return;
    // A task that fails, or whose agent stops by itself, cancels its subtree as a person would.
    const endsByItself = !before.ending && command.type !== "cancel";
    // It does so again at a failure's end, since a person may have continued a child while the checkout was saved.
    const hasFailed = events.some(({ type }) => type === "task.failed");
    const cancel = endsByItself || hasFailed ? cancelBelow(task) : null;
    if (cancel) await this.control(task.id, cancel);
    for (const consequence of consequencesOf(task, events)) await this.follow(task, consequence);
  }

  private async follow(cause: TaskState, consequence: Consequence): Promise<void> {
    switch (consequence.type) {
      case "command":
        await this.apply(consequence.taskId, consequence.command);
        break;
      case "commandDescendants":
        for (const { id } of await this.liveDescendants(cause.id)) await this.apply(id, consequence.command);
        break;
      case "tellParentOutcome": {
        const notice = await this.outcomeOf(cause);
        const undone = cause.undoneBy === consequence.parentId || undefined;
        await this.apply(consequence.parentId, { type: "noteOutcome", childId: cause.id, notice, undone });
        break;
      }
      case "passOnStanding":
        await passOnStanding(this, this.current(cause), consequence.event);
        break;
      case "sendMissedStanding":
        await sendMissedStanding(this, this.current(cause));
        break;
      case "rejoinParent":
        await this.joinParent(cause, { call: null, inherits: consequence.inherits });
        break;
    }
  }
}
