import type * as api from "./api.js";
import { Http, newId, type ClientOptions, type Input, type Operation } from "./http.js";
import { stream, type StreamItem, type StreamOptions } from "./stream.js";

type ReplyOf<Name extends Operation> = api.Operations[Name]["reply"];
type Page<Item> = { items: Item[]; next: string | null };
type Listing = { [Name in Operation]: ReplyOf<Name> extends Page<unknown> ? Name : never }[Operation];
type ItemOf<Name extends Listing> = ReplyOf<Name> extends Page<infer Item> ? Item : never;
type Filter<Name extends "listTasks" | "listQuestions"> = Omit<NonNullable<api.Operations[Name]["query"]>, "cursor">;
/** The input may be left out where none of it is required. */
type Given<Name extends Operation> = object extends Input<Name> ? [input?: Input<Name>] : [input: Input<Name>];

type SteerOptions = Omit<api.SendMessageBody, "text"> & {
  /** Waits until the receipt is final: for that many seconds at most, or with `true` for as long as it takes. */
  wait?: number | boolean;
  signal?: AbortSignal;
};

/** Short enough for a proxy to leave the request open. */
const POLL_SECONDS = 30;

export const hasEnded = ({ status }: { status: api.TaskStatus }): boolean =>
  status === "completed" || status === "failed" || status === "cancelled";

/** Tiller's HTTP API. A refusal is thrown as a `TillerError`. */
export class Tiller {
  readonly #http: Http;

  constructor(options: ClientOptions = {}) {
    this.#http = new Http(options);
  }

  get url(): string {
    return this.#http.url;
  }

  /** Any operation of the OpenAPI document, by its id. */
  call<Name extends Exclude<Operation, "streamEvents" | "getAttachment">>(
    name: Name,
    ...[input]: Given<Name>
  ): Promise<ReplyOf<Name>> {
    return this.#http.json(name, input ?? ({} as Input<Name>));
  }

  /** The items of any list. A page is fetched when it is reached. */
  async *list<Name extends Listing>(name: Name, ...[input]: Given<Name>): AsyncGenerator<ItemOf<Name>> {
    let query = (input as { query?: object } | undefined)?.query;
    while (true) {
      const page = (await this.#http.json(name, { ...input, query } as unknown as Input<Name>)) as Page<ItemOf<Name>>;
      yield* page.items;
      if (page.next === null) return;
      query = { ...query, cursor: page.next };
    }
  }

  start(task: api.StartTaskBody): Promise<api.Task> {
    return this.call("startTask", { body: { ...task, id: task.id ?? newId() } });
  }

  /** Stores an image or a text file. Send it by putting its id in the `attachments` of a prompt or a message. */
  upload(name: string, content: Uint8Array | string): Promise<api.Attachment> {
    // The OpenAPI document describes bytes as a string.
    return this.call("uploadAttachment", { query: { name }, body: content as string });
  }

  /** An attachment's bytes, as they were uploaded, but for the server's keys, which are masked in a text. */
  download(id: string): Promise<Uint8Array> {
    return this.#http.bytes("getAttachment", { path: { id } });
  }

  task(id: string): Promise<api.Task> {
    return this.call("getTask", { path: { id } });
  }

  tasks(query?: Filter<"listTasks">): AsyncGenerator<api.Task> {
    return this.list("listTasks", { query });
  }

  events(id: string, { after = 0 } = {}): AsyncGenerator<api.Event> {
    return this.list("listEvents", { path: { id }, query: { after } });
  }

  messages(id: string): AsyncGenerator<api.Message> {
    return this.list("listMessages", { path: { id } });
  }

  questions(query?: Filter<"listQuestions">): AsyncGenerator<api.Question> {
    return this.list("listQuestions", { query });
  }

  async steer(id: string, text: string, { wait = 0, signal, ...rest }: SteerOptions = {}): Promise<api.Message> {
    const body = { ...rest, text, id: rest.id ?? newId() };
    const deadline = Date.now() + (wait === true ? Infinity : Number(wait) * 1000);
    while (true) {
      const left = Math.max(0, deadline - Date.now()) / 1000;
      const query = { wait: Math.min(left, POLL_SECONDS) };
      const message = await this.call("sendMessage", { path: { id }, query, body, signal });
      if (left <= POLL_SECONDS || (message.status !== "queued" && message.status !== "sent")) return message;
    }
  }

  broadcast(
    taskIds: string[],
    text: string,
    rest: Omit<api.BroadcastBody, "taskIds" | "text"> = {},
  ): Promise<api.BroadcastReply> {
    return this.call("broadcast", { body: { ...rest, taskIds, text, id: rest.id ?? newId() } });
  }

  /** Takes back a queued message, or ends a standing one at any time. */
  withdraw(id: string, message: string): Promise<api.Message> {
    return this.call("withdrawMessage", { path: { id, message } });
  }

  /** The standing messages in force on a task, each with its receipts. */
  standing(id: string): AsyncGenerator<ItemOf<"listStandingMessages">> {
    return this.list("listStandingMessages", { path: { id } });
  }

  /** The files that several live tasks have changed. */
  overlaps(): AsyncGenerator<ItemOf<"listOverlaps">> {
    return this.list("listOverlaps");
  }

  /** What was spent on each of the last days, by default 14 and by model. */
  spend(query: Input<"getSpend">["query"] = {}): Promise<api.GetSpendReply> {
    return this.call("getSpend", { query });
  }

  /** Text answers a question, or a task that is stuck. An approval takes `{ decision }`, and a limit takes `{ limits }`. */
  answer(id: string, answer: string | api.AnswerQuestionBody): Promise<api.Question> {
    return this.call("answerQuestion", { path: { id }, body: typeof answer === "string" ? { text: answer } : answer });
  }

  cancel(id: string, reason?: string): Promise<api.ControlledTask> {
    return this.call("cancelTask", { path: { id }, body: { reason } });
  }

  pause(id: string): Promise<api.ControlledTask> {
    return this.call("pauseTask", { path: { id } });
  }

  resume(id: string): Promise<api.ControlledTask> {
    return this.call("resumeTask", { path: { id } });
  }

  wrapUp(id: string): Promise<api.ControlledTask> {
    return this.call("wrapUpTask", { path: { id } });
  }

  continue(id: string, text: string, rest: Omit<api.ContinueTaskBody, "text"> = {}): Promise<api.Task> {
    return this.call("continueTask", { path: { id }, body: { ...rest, text, id: rest.id ?? newId() } });
  }

  /** Has a failed task take its next step, with no new message. */
  retry(id: string): Promise<api.Task> {
    return this.call("retryTask", { path: { id } });
  }

  /** Takes a failed task out of everyone's inbox. It can still be retried. */
  dismiss(id: string): Promise<api.Task> {
    return this.call("dismissFailure", { path: { id } });
  }

  /** Changes a task's name, or the model of its next request. */
  edit(id: string, edit: api.EditTaskBody): Promise<api.Task> {
    return this.call("editTask", { path: { id }, body: edit });
  }

  /** The files that a task has changed, in all or in a range of its steps, and what a merge would do. */
  changes(id: string, range?: api.Operations["getChanges"]["query"]): Promise<api.Changes> {
    return this.call("getChanges", { path: { id }, query: range });
  }

  /** The same changes as a patch that `git apply` takes. */
  async patch(id: string, query?: api.Operations["getPatch"]["query"]): Promise<string> {
    return (await this.call("getPatch", { path: { id }, query })).patch;
  }

  /** Takes back a task's changes to these files, or to all. */
  revert(id: string, paths?: string[]): Promise<api.Task> {
    return this.call("revertChanges", { path: { id }, body: { paths } });
  }

  /** Merges the work in an ended task's checkout. After a `conflict`, nothing has changed. */
  merge(id: string, options: api.MergeTaskBody = {}): Promise<api.Task> {
    return this.call("mergeTask", { path: { id }, body: options });
  }

  /** Continues a task whose work conflicts, so that it resolves the conflicts. It merges nothing. */
  resolveConflicts(id: string): Promise<api.Task> {
    return this.call("resolveConflicts", { path: { id } });
  }

  /** Removes an ended task's checkout and branch. */
  discard(id: string): Promise<api.Task> {
    return this.call("discardTask", { path: { id } });
  }

  /** What a rewind to a step would do, or with `undo` what taking back the latest would. It changes nothing. */
  previewRewind(
    id: string,
    { step, undo }: Pick<api.RewindTaskBody, "step" | "undo">,
  ): Promise<api.PreviewRewindReply> {
    return this.call("previewRewind", { path: { id }, query: { step, undo } });
  }

  /** Takes a task back to just before a step, or with `undo` takes back its latest rewind. */
  rewind(id: string, rewind: api.RewindTaskBody): Promise<api.Task> {
    return this.call("rewindTask", { path: { id }, body: { ...rewind, id: rewind.id ?? newId() } });
  }

  /** The messages and answers that a fork from this step would be given. */
  previewFork(id: string, step: number): Promise<api.PreviewForkReply> {
    return this.call("previewFork", { path: { id }, query: { step } });
  }

  /** Starts a new run from a step of a task, in a checkout of its own. */
  fork(id: string, fork: api.ForkTaskBody): Promise<api.Task> {
    return this.call("forkTask", { path: { id }, body: { ...fork, id: fork.id ?? newId() } });
  }

  markdown(id: string): Promise<string> {
    return this.#http.text("exportTask", { path: { id }, query: { format: "markdown" } });
  }

  /** Events as they happen, each once and in its task's order. It reconnects for as long as it is read. */
  stream(options: StreamOptions = {}): AsyncGenerator<StreamItem> {
    return stream(this.#http, options);
  }

  /** The task, once it has completed, failed or been cancelled. */
  async ended(id: string, { signal }: { signal?: AbortSignal } = {}): Promise<api.Task> {
    const since = new Date((await this.task(id)).updatedAt);
    for await (const item of this.stream({ task: id, since, signal }))
      if (item.type === "event" && item.task.id === id && hasEnded(item.task)) break;
    signal?.throwIfAborted();
    return this.task(id);
  }
}
