import { isDeepStrictEqual } from "node:util";
import { assign, type Catalog } from "@/server/core/assign";
import type { Command, CommandOf, SubtreeControl } from "@/server/core/commands";
import type { Broadcast, MessageEdit, NewAnswer, NewTask, Nothing, TaskEdit } from "@/server/core/inputs";
import { contentOf, editedContent, saysTheSame, type MessageContent } from "@/server/core/message-content";
import type { Order } from "@/server/core/orders";
import { isFinal, messageChange, newMessage } from "@/server/core/projections";
import { accept, idConflict, noSuchQuestion, noSuchTask, refuse, type Result } from "@/server/core/refusal";
import type {
  BroadcastResult,
  ControlledAll,
  ControlledTask,
  Message,
  Question,
  SavedRule,
  Task,
} from "@/server/core/shapes";
import type { Role } from "@/server/core/team";
import { isBy, personOf, privateTo, sees, type Member, type Reader } from "@/server/core/team";
import type { Author, Timing } from "@/server/core/vocabulary";
import type { Bus } from "@/server/live/bus";
import { waitFor } from "@/server/live/wait-for";
import { answerQuestion, notYourWords } from "./answers";
import { startAgain, undeliveredCopies } from "./continuation";
import { controlSubtree, withoutEndingErrors } from "./controls";
import { editTask } from "./edits";
import { newId } from "./ids";
import type { Ledger } from "./ledger";
import { refuseNewWords } from "./standing";
import type { Transaction } from "./transaction";

/** The result of a request that is safe to repeat. `repeated` says that its id was known, so nothing was done. */
export type Idempotent<T> = Result<{ item: T; repeated: boolean }>;

/** A message to send. Its line comments have their quotations already. */
type Outgoing = MessageContent & { id?: string; standing?: boolean };

/** What people can do, whichever interface they come through. */
export class TaskService {
  constructor(
    private readonly ledger: Ledger,
    private readonly bus: Bus,
    private readonly catalog: Catalog,
  ) {}

  get store() {
    return this.ledger.store;
  }

  async task(id: string): Promise<Result<Task>> {
    const task = await this.store.task(id);
    return task ? accept(task) : noSuchTask(id);
  }

  /** Reads something of a task, or refuses if there is no such task. */
  async about<T>(id: string, read: () => Promise<T>): Promise<Result<T>> {
    return (await this.ledger.state(id)) ? accept(await read()) : noSuchTask(id);
  }

  async start(
    by: Author,
    {
      id = newId(),
      workspace = this.catalog.workspaces[0],
      ...order
    }: Omit<NewTask, "attachments"> & Pick<Order, "host" | "attachments">,
  ): Promise<Idempotent<Task>> {
    const repeated = await this.ledger.onRun(id, async (tx): Promise<Result<boolean>> => {
      const first = await this.store.event(id, 1, "task.created");
      if (first) {
        if (!isBy(first.by, by.id) || first.private !== (order.private ?? false)) return idConflict(id);
        // The order is the same if, with the agent and the model that it got then, it would make the same task.
        const then = {
          defaultModel: first.model,
          workspaces: [],
          problem: () => null,
          agents: () => [first.agent],
          driverOf: () => first,
          model: () => accept(first),
        };
        const again = assign(then, order, { by: first.by, workspace: workspace ?? "", ancestors: [], runSize: 0 });
        return !again.error && isDeepStrictEqual({ ...first, ...again.value }, first) ? accept(true) : idConflict(id);
      }
      if (workspace === undefined || !this.catalog.workspaces.includes(workspace)) {
        return refuse(
          "invalid_input",
          `workspace: must be one of the configured folders: ${this.catalog.workspaces.join(", ")}`,
        );
      }
      const assigned = assign(this.catalog, order, { by, workspace, ancestors: [], runSize: 0 });
      if (assigned.error) return assigned;
      tx.create(id, assigned.value);
      return accept(false);
    });
    if (repeated.error) return repeated;
    const task = await this.task(id);
    return task.error ? task : accept({ item: task.value, repeated: repeated.value });
  }

  async control(id: string, command: SubtreeControl): Promise<Result<ControlledTask>> {
    const results = await this.ledger.onTask(id, (tx) => controlSubtree(tx, id, command));
    if (results.error) return results;
    const task = await this.task(id);
    return task.error ? task : accept({ ...task.value, results: withoutEndingErrors(results.value) });
  }

  async editTask(by: Author, id: string, edit: TaskEdit, role: Role): Promise<Result<Task>> {
    const applied = await this.ledger.onTask(id, async (tx) => {
      const task = await tx.task(id);
      return task ? editTask(tx, task, edit, by, role, this.catalog) : noSuchTask(id);
    });
    return applied.error ? applied : this.task(id);
  }

  async retry(by: Author, id: string): Promise<Result<Task>> {
    const applied = await this.ledger.onTask(id, async (tx) => {
      const task = await tx.task(id);
      if (!task) return noSuchTask(id);
      return startAgain(tx, id, { type: "retry", by, copies: await undeliveredCopies(tx, task) }, this.catalog);
    });
    return applied.error ? applied : this.task(id);
  }

  async dismissFailure(by: Author, id: string): Promise<Result<Task>> {
    const applied = await this.ledger.onTask(id, (tx) => tx.apply(id, { type: "dismissFailure", by }));
    return applied.error ? applied : this.task(id);
  }

  async archive(id: string, archived: boolean): Promise<Result<Task>> {
    const applied = await this.onEndedRun(id, (tx) => tx.apply(id, { type: "archive", archived }));
    return applied.error ? applied : this.task(id);
  }

  delete(id: string): Promise<Result<Nothing>> {
    return this.onEndedRun(id, () => this.ledger.deleteRun(id).then(() => accept({})));
  }

  private onEndedRun<T>(id: string, work: (tx: Transaction) => Promise<Result<T>>): Promise<Result<T>> {
    return this.ledger.onTask(id, async (tx) => {
      if (tx.rootId !== id) return refuse("invalid_input", `This acts on a whole run. Its root is ${tx.rootId}.`);
      return (await this.store.liveTasksIn(id)).length > 0
        ? refuse("task_live", "The run still has live tasks. Cancel them first.")
        : work(tx);
    });
  }

  /** Pauses or resumes every live task that the reader sees. */
  async controlAll(reader: Reader, command: Extract<Command, { type: "pause" | "resume" }>): Promise<ControlledAll> {
    const all: ControlledAll = { tasks: 0, refusals: [] };
    for (const rootId of await this.store.runIds.live(reader)) {
      const { results, changed } = await this.ledger.onRun(rootId, async (tx) => ({
        results: withoutEndingErrors(await tx.control(rootId, command)),
        changed: tx.changes.length,
      }));
      all.tasks += changed;
      all.refusals.push(...results.filter(({ error }) => error));
    }
    return all;
  }

  async continue(author: Author, taskId: string, { id = newId(), ...content }: Outgoing): Promise<Result<Task>> {
    const sent = await this.sendOnce(taskId, { type: "continue", id, ...content, author }, "next_step");
    return sent.error ? sent : this.task(taskId);
  }

  send(
    author: Author,
    taskId: string,
    { id = newId(), when, ...content }: Outgoing & { when: Timing },
  ): Promise<Idempotent<Message>> {
    return this.sendOnce(taskId, { type: "sendMessage", id, ...content, when, author }, when);
  }

  broadcast(member: Member, { taskIds, ...message }: Broadcast): Promise<BroadcastResult[]> {
    const sendTo = async (taskId: string) => {
      const task = await this.ledger.state(taskId);
      const sent =
        task && sees(member, privateTo(task)) ? await this.send(personOf(member), taskId, message) : noSuchTask(taskId);
      return { taskId, ...(sent.error ? sent : { message: sent.value.item }) };
    };
    return Promise.all([...new Set(taskIds)].map(sendTo));
  }

  async message(taskId: string, id: string): Promise<Result<Message>> {
    const known = await this.store.message(taskId, id);
    return known ? accept(known.message) : refuse("not_found", `The task has no message ${id}.`);
  }

  edit(by: Author, taskId: string, id: string, { text, when }: MessageEdit): Promise<Result<Message>> {
    return this.changeMessage(taskId, id, async (message, rootId) => {
      const command = { type: "editMessage", id, when, by } as const;
      if (text === undefined) return accept(command);
      if (!text.trim() && message.comments.length + message.attachments.length === 0)
        return refuse("invalid_input", "text: must not be blank");
      if (!isBy(message.author, by.id)) return notYourWords(message);
      const refusal = await refuseNewWords(this.store, rootId, message);
      return refusal ?? accept({ ...command, content: editedContent({ ...message, text }) });
    });
  }

  withdraw(by: Author, taskId: string, id: string): Promise<Result<Message>> {
    return this.changeMessage(taskId, id, async () => accept({ type: "withdrawMessage", id, by }));
  }

  /** The message once its receipt is final, or as it stands when the signal aborts. */
  receipt(message: Message, signal: AbortSignal): Promise<Message> {
    return waitFor(this.bus, {
      taskId: message.taskId,
      read: async () => (await this.store.message(message.taskId, message.id))?.message ?? message,
      isDone: isFinal,
      wakesOn: (_, events) => events.some((event) => messageChange(event)?.ids.includes(message.id)),
      signal,
    });
  }

  async question(id: string): Promise<Result<Question>> {
    const question = await this.store.question(id);
    return question ? accept(question) : noSuchQuestion(id);
  }

  answer(by: Author, id: string, answer: NewAnswer): Promise<Result<Question>> {
    return this.changeQuestion(id, (tx, taskId) => answerQuestion(tx, taskId, id, answer, by));
  }

  async revokeRule(id: string): Promise<Result<SavedRule>> {
    const rule = (await this.store.rules()).find((saved) => saved.id === id);
    return rule && (await this.store.deleteRule(id)) ? accept(rule) : refuse("not_found", `There is no rule ${id}.`);
  }

  /** Moves a question from a parent agent to people. */
  takeOver(id: string): Promise<Result<Question>> {
    return this.changeQuestion(id, (tx, taskId) => tx.apply(taskId, { type: "escalateQuestion", id }));
  }

  private async changeQuestion(
    id: string,
    change: (tx: Transaction, taskId: string) => Promise<Result<unknown>>,
  ): Promise<Result<Question>> {
    const question = await this.question(id);
    if (question.error) return question;
    const { taskId } = question.value;
    const changed = await this.ledger.onTask(taskId, (tx) => change(tx, taskId));
    return changed.error ? changed : this.question(id);
  }

  private sendOnce(
    taskId: string,
    command: Extract<Command, { type: "sendMessage" | "continue" }>,
    when: Timing,
  ): Promise<Idempotent<Message>> {
    const { id, author, standing = false } = command;
    return this.ledger.onTask(taskId, async (tx): Promise<Idempotent<Message>> => {
      const known = await this.store.message(taskId, id);
      if (known) {
        // Compared with what was first sent, since the message may have been edited.
        const first = await this.store.event(taskId, known.seq, "message.queued");
        const isSame =
          first && saysTheSame(first, command) && first.when === when && known.message.standing === standing;
        return isSame && isBy(first.author, author.id)
          ? accept({ item: known.message, repeated: true })
          : idConflict(id);
      }
      const applied = await (command.type === "continue"
        ? startAgain(tx, taskId, command, this.catalog)
        : tx.apply(taskId, command));
      if (applied.error) return applied;
      return accept({
        item: newMessage(taskId, { id, ...contentOf(command), when, author, standing, at: tx.now }),
        repeated: false,
      });
    });
  }

  private changeMessage(
    taskId: string,
    id: string,
    commandFor: (message: Message, rootId: string) => Promise<Result<CommandOf<"editMessage" | "withdrawMessage">>>,
  ): Promise<Result<Message>> {
    return this.ledger.onTask(taskId, async (tx) => {
      const known = await this.message(taskId, id);
      if (known.error) return known;
      const message = known.value;
      const command = await commandFor(message, tx.rootId);
      if (command.error) return command;
      const applied = await tx.apply(taskId, command.value);
      if (applied.error) return applied;
      const [event] = tx.changes[0]?.events ?? [];
      return accept({ ...message, ...(event && messageChange(event)?.change) });
    });
  }
}
