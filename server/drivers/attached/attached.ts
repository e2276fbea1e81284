import { hash } from "node:crypto";
import type { Batch, Mail, NewQuestion, Registration, Standing, WatchQuery } from "@/server/core/attach";
import { observed } from "@/server/core/commands";
import { fullText } from "@/server/core/message-content";
import type { AdoptedTask } from "@/server/core/ports";
import { accept, noSuchTask, refuse, type Result } from "@/server/core/refusal";
import type { Question } from "@/server/core/shapes";
import { authorOf, cancelOf, type TaskState } from "@/server/core/state";
import { messageForModel } from "@/server/core/wording";
import { AdoptedTasks } from "@/server/drivers/adopted-tasks";
import type { DriverDeps } from "@/server/drivers/definition";
import { until } from "@/server/drivers/waiting";
import { Heartbeats } from "./heartbeats";
import { ABILITIES, applyBatch, bookmarkOf, standingOf, type AttachBookmark } from "./reports";

/** Agents that run in a program of their own, and report over HTTP. A credential reaches only the tasks that it registered. */
export class AttachedAgents {
  private readonly heartbeats: Heartbeats;
  private readonly adopted: AdoptedTasks;
  private readonly latestPolls = new WeakMap<AdoptedTask, AbortSignal>();

  constructor(private readonly deps: DriverDeps) {
    this.adopted = new AdoptedTasks(deps.adoption);
    this.heartbeats = new Heartbeats(deps.adoption, this.adopted, deps.presence, deps.log);
  }

  async takeOver(): Promise<void> {
    this.heartbeats.start();
  }

  stop(): Promise<void> {
    return this.heartbeats.stop();
  }

  async register(owner: string, account: string, { id, stream, ...order }: Registration): Promise<Result<Standing>> {
    const { adoption } = this.deps;
    const known = await adoption.state(id);
    if (known && !this.isOwn(known, owner)) return refuse("id_conflict", `The id ${id} is another task's.`);
    if (known && order.private && !known.private) return refuse("id_conflict", `The id ${id} is a shared task's.`);
    // A cancel stands, also for a process that starts afterwards.
    if (known && (bookmarkOf(known).stream === stream || (known.outcome && cancelOf(known)?.by.kind === "person")))
      return accept(standingOf(known));
    const parent = order.parentId === undefined ? null : await this.own(owner, order.parentId);
    if (parent?.error) return parent;
    if (parent && order.private && !parent.value.private)
      return refuse("invalid_input", "private: a run is private from its root, and this one is shared.");

    const session: AttachBookmark = { owner, stream, batch: 0 };
    const adopted = await this.adopted.adopt(id, {
      ...order,
      can: ABILITIES,
      session,
      account,
      workspace: this.deps.settings.config.workspaces[0] ?? "",
      by: parent ? authorOf(parent.value) : { kind: "agent", name: order.agent },
    });
    if (adopted.error) return adopted;
    const task = adopted.value;
    if (!this.isOwn(task.state, owner)) return refuse("id_conflict", `The id ${id} is another task's.`);
    if (known) {
      const link = { type: "link", session, can: ABILITIES, lost: false } as const;
      await task.record(observed({ type: "cutOff", text: "" }), { type: "markMailSent", again: true }, observed(link));
    }
    await this.heartbeats.expect(id, 0);
    return accept(standingOf(task.state));
  }

  async report(owner: string, id: string, batch: Batch): Promise<Result<Mail>> {
    const found = await this.find(owner, id, batch.stream);
    if (found.error) return found;
    const task = found.value;
    await applyBatch(task, batch);
    const { state } = task;
    const ids =
      batch.next && !state.pausedBy && !state.ending
        ? state.mail.flatMap((message) => (message.sent ? message.id : []))
        : [];
    const messages = ids.length > 0 ? await task.messages(ids) : [];
    return accept({
      ...standingOf(state),
      messages: messages.map((message) => ({
        id: message.id,
        author: message.author,
        text: fullText(message),
        content: messageForModel(message),
      })),
    });
  }

  /**
   * The agent's long poll, which is also its heartbeat. It returns when the task's pause or cancel differs from what
   * the agent knows, when the task has finished, or when the time is up.
   */
  async watch(
    owner: string,
    id: string,
    { wait, paused, cancelled }: WatchQuery,
    disconnected: AbortSignal,
  ): Promise<Result<Standing>> {
    const found = await this.find(owner, id);
    if (found.error) return found;
    const task = found.value;
    if (!task.state.outcome) await this.heartbeats.expect(id, wait);
    const hasChanged = (standing: Standing) =>
      standing.finished || standing.paused !== paused || (standing.cancelled !== null) !== cancelled;
    this.latestPolls.set(task, disconnected);
    await until(task, () => hasChanged(standingOf(task.state)), disconnected, wait);
    // The agent may have come back before its dropped connection was noticed.
    if (disconnected.aborted && this.latestPolls.get(task) === disconnected && !task.state.outcome)
      await this.heartbeats.noteDisconnect(id);
    return accept(standingOf(task.state));
  }

  /** Opens a question, once however often it is sent, and returns it when it closes or the time is up. */
  async ask(
    owner: string,
    taskId: string,
    asked: NewQuestion,
    wait: number,
    disconnected: AbortSignal,
  ): Promise<Result<Question>> {
    const found = await this.find(owner, taskId);
    if (found.error) return found;
    const task = found.value;
    const id = `${taskId.slice(0, 100)}-q${hash("sha256", `${taskId} ${asked.id}`).slice(0, 12)}`;
    const { text, choices, ref = asked.id } = asked;
    const isOpen = (state: TaskState) => state.questions.some((question) => question.id === id);
    if (!task.state.outcome) {
      const refusal = await task.transact(async (scope) => {
        if (await task.question(id)) return undefined;
        const callOf = () => scope.self().calls.find((call) => call.ref === ref)?.index;
        const input = JSON.stringify({ question: text });
        if (callOf() === undefined && !scope.self().ending)
          await scope.apply(scope.self(), observed({ type: "call", ref, tool: "ask_parent", input }));
        const question = { id, kind: "question", to: "people", text, choices, call: callOf() ?? null } as const;
        return scope.apply(scope.self(), { type: "ask", question });
      });
      if (refusal?.error) return refusal;
    }
    await until(task, () => !isOpen(task.state), disconnected, wait);
    const question = await task.question(id);
    return question ? accept(question) : refuse("task_finished", "The task has ended.");
  }

  private isOwn(task: TaskState, owner: string): boolean {
    return this.deps.adoption.owns(task) && bookmarkOf(task).owner === owner;
  }

  private async own(owner: string, id: string): Promise<Result<TaskState>> {
    const task = await this.deps.adoption.state(id);
    return task && this.isOwn(task, owner) ? accept(task) : noSuchTask(id);
  }

  private async find(owner: string, id: string, stream?: string): Promise<Result<AdoptedTask>> {
    const own = await this.own(owner, id);
    if (own.error) return own;
    if (stream && bookmarkOf(own.value).stream !== stream)
      return refuse("stale", "Another process has registered this task since.");
    return own.value.external?.lost ? this.heartbeats.reconnect(own.value) : this.adopted.get(id);
  }
}
