import { AsyncLocalStorage } from "node:async_hooks";
import type { Mail, RegisterTaskBody, Report, ReportBody } from "../api.js";
import { messageOf } from "../errors.js";
import { newId } from "../http.js";
import { TaskConnection } from "./task-connection.js";
import { clip, toJson } from "./text.js";
import type { AttachedMessage, Call, ConnectionOptions, Reply } from "./types.js";

export type AttachOptions = Pick<RegisterTaskBody, "agent" | "prompt" | "name" | "model" | "private" | "parentCall"> &
  ConnectionOptions & {
    /** A new process that gives the same id takes the task over, with its unread messages. */
    id?: string;
    /** By default, the task in whose `run` or `call` this one starts. Null makes it a root. */
    parent?: AttachedTask | null;
    /** Your own way to stop it. */
    signal?: AbortSignal;
  };

/** A paused task asks the server again this often, in case it has missed the resume. */
const RECHECK_MS = 5000;

const context = new AsyncLocalStorage<{ task: AttachedTask; ref?: string }>();

export const currentTask = (): AttachedTask | undefined => context.getStore()?.task;

/** Puts a task on Tiller's dashboard. It returns at once, and no fault of Tiller's ever reaches the agent as an error. */
export const attach = (options: AttachOptions): AttachedTask => new AttachedTask(options);

export class AttachedTask {
  readonly id: string;
  /** Aborts when the task is cancelled. Pass it to the model and to tools. */
  readonly signal: AbortSignal;
  readonly #options: AttachOptions;
  readonly #connection: TaskConnection;
  readonly #seen = new Set<string>();
  readonly #openCalls = new Set<string>();
  /** From Tiller, and not yet given to the agent. */
  #arrived: AttachedMessage[] = [];
  /** Given to the agent, and not yet in a request that had its reply. */
  #awaitingReply: AttachedMessage[] = [];
  /** The text so far, while a request is open. */
  #draft: string | null = null;
  #ended: Promise<void> | undefined;

  constructor(options: AttachOptions) {
    const here = context.getStore();
    const parent = options.parent === undefined ? here?.task : (options.parent ?? undefined);
    const { url, token, patienceMs, onWarning } = parent ? parent.#options : options;
    this.#options = { patienceMs, onWarning, ...options, url, token };
    this.id = options.id ?? newId();
    const cancel = new AbortController();
    this.signal = AbortSignal.any([cancel.signal, options.signal ?? [], parent?.signal ?? []].flat());
    const registration = {
      id: this.id,
      stream: newId(),
      agent: clip(options.agent, 200),
      prompt: options.prompt.trim() ? clip(options.prompt) : "(No prompt)",
      name: options.name ? clip(options.name, 200) : undefined,
      model: options.model && clip(options.model, 200),
      private: options.private,
      parentId: parent?.id,
      parentCall: options.parentCall ?? (parent === here?.task ? here?.ref : undefined),
    };
    this.#connection = new TaskConnection(registration, this.#options, parent && parent.#connection, ({ by, reason }) =>
      cancel.abort(new DOMException(`Cancelled by ${by.name}${reason ? `: ${reason}` : "."}`, "AbortError")),
    );
  }

  /** Runs the agent's work, and ends the task however that ends. A task that is attached inside it is its child. */
  async run<T>(work: (task: this) => T | PromiseLike<T>): Promise<T> {
    try {
      const value = await this.within(undefined, () => work(this));
      await this.done();
      return value;
    } catch (error) {
      await this.fail(error);
      throw error;
    }
  }

  /** Call it just before each model request, and add what it gives to the history. It is `take`, then `begin`. */
  async step(): Promise<AttachedMessage[]> {
    const messages = await this.take();
    this.begin();
    return messages;
  }

  /** Whether the task is known to be paused. Its next step then waits. */
  get paused(): boolean {
    return this.#connection.paused;
  }

  /** The messages that are new. It waits while the task is paused, and throws once it is cancelled. */
  async take(): Promise<AttachedMessage[]> {
    this.#cutOff();
    await this.#checkIn({ next: "step" });
    const messages = this.#arrived.splice(0);
    this.#awaitingReply.push(...messages);
    return messages;
  }

  /** A model request begins. A message that was taken, and that `isInRequest` denies, ends undelivered. */
  begin(isInRequest: (message: AttachedMessage) => boolean = () => true): void {
    this.#cutOff();
    const ids = this.#awaitingReply.filter((message) => !isInRequest(message)).map(({ id }) => id);
    if (ids.length > 0)
      this.#send({ type: "undelivered", ids, reason: "The agent's own code left it out of the request." }, true);
    this.#awaitingReply = this.#awaitingReply.filter(({ id }) => !ids.includes(id));
    this.#send({ type: "step", read: this.#awaitingReply.map(({ id }) => id) }, this.#awaitingReply.length > 0);
    this.#draft = "";
  }

  /** More of the reply, for the live view. */
  stream(delta: string, type: "text" | "reasoning" = "text"): void {
    if (this.#draft === null || !delta) return;
    if (type === "text") this.#draft += delta;
    this.#send({ type, delta });
  }

  /** The model's whole reply, which is what delivers the messages. Never call it for a request that failed. */
  reply({ text, reasoning, calls = [], usage }: Reply): void {
    this.#draft = null;
    const deliversMessages = this.#awaitingReply.length > 0;
    this.#awaitingReply = [];
    this.#send({ type: "reply", text, reasoning }, deliversMessages);
    if (usage) {
      const { inputTokens = 0, cachedTokens, outputTokens = 0, costUsd = null } = usage;
      this.#send({ type: "usage", usage: { inputTokens, cachedTokens, outputTokens, costUsd } });
    }
    for (const call of calls) this.#openCall(call);
  }

  /** Runs a tool, and reports the call and its result. It gives or throws what the tool does. */
  async call<T>(call: Call, work: () => T | PromiseLike<T>): Promise<T> {
    this.#openCall(call);
    try {
      const output = await this.within(call.ref, work);
      this.result(call.ref, output);
      return output;
    } catch (error) {
      this.result(call.ref, error, "error");
      throw error;
    }
  }

  /** The result of one of a reply's `calls`, for a tool that is not run through `call`. */
  result(ref: string, output: unknown, outcome: "ok" | "error" | "denied" = "ok"): void {
    if (!this.#openCalls.delete(ref)) return;
    const text = typeof output === "string" || output instanceof Error ? messageOf(output) : toJson(output);
    const wasStopped = outcome === "error" && this.signal.aborted;
    this.#send({ type: "result", ref, outcome: wasStopped ? "stopped" : outcome, output: text });
  }

  /** Makes a task that the work attaches a child of this one, and of that call. */
  within<T>(ref: string | undefined, work: () => T): T {
    return context.run({ task: this, ref }, work);
  }

  /** Asks the people at the dashboard, and waits. It gives null if nobody can be asked. */
  async ask(question: string, { choices }: { choices?: string[] } = {}): Promise<string | null> {
    const here = context.getStore();
    const ref = here?.task === this ? here.ref : undefined;
    if (ref === undefined || !this.#openCalls.has(ref))
      return this.call({ ref: newId(), tool: "ask_parent", input: { question, choices } }, () =>
        this.ask(question, { choices }),
      );
    const offered = choices?.flatMap((choice) => (choice.trim() ? clip(choice, 500) : [])).slice(0, 10);
    const asked = await this.#connection.ask({ id: newId(), text: clip(question), choices: offered, ref }, this.signal);
    this.signal.throwIfAborted();
    return asked?.answer?.text ?? null;
  }

  /** Anything else that the protocol has, such as `progress` or `plan`. */
  report(report: Report): void {
    this.#send(report);
  }

  /** Asks to finish. False means that a message is unread, so take another step. */
  async finish(result?: string): Promise<boolean> {
    this.#cutOff();
    const mail = await this.#checkIn({ next: "finish", result: result && clip(result) });
    if (this.#arrived.length > 0) return false;
    if (mail?.finished) await this.#close();
    else await this.done(result);
    return true;
  }

  /** Finishes without asking. Unread messages end undelivered. */
  done(result?: string): Promise<void> {
    return this.#end({ type: "done", result });
  }

  /** The task ends as failed, or as cancelled if its signal has aborted. */
  fail(error: unknown): Promise<void> {
    return this.#end({ type: "failed", error: clip(messageOf(error), 10_000) });
  }

  #end(report: Report): Promise<void> {
    this.#cutOff();
    this.#send(this.signal.aborted ? { type: "stopped" } : report, true);
    return this.#close();
  }

  #close(): Promise<void> {
    this.#ended ??= this.#connection.end();
    return this.#ended;
  }

  /**
   * Tells the server what the agent means to do next, collects new messages, and waits while the task is paused. A
   * known pause lasts through an outage, since a person has asked for it.
   */
  async #checkIn(intent: Pick<ReportBody, "next" | "result">): Promise<Mail | null> {
    const wake = () => this.#connection.standingChanged.notify();
    this.signal.addEventListener("abort", wake);
    try {
      while (!this.#ended) {
        this.signal.throwIfAborted();
        const wasPaused = this.#connection.paused;
        const mail = await this.#connection.exchange(intent);
        this.signal.throwIfAborted();
        for (const message of mail?.messages ?? []) {
          if (!this.#seen.has(message.id)) this.#arrived.push(message);
          this.#seen.add(message.id);
        }
        if (this.#connection.paused) await this.#connection.standingChanged.wait(RECHECK_MS, { keepAlive: true });
        // A resume shows that the server is back, so if the last exchange failed, it is made again to fetch the
        // messages.
        else if (mail ? !mail.paused : !wasPaused) return mail;
      }
      return null;
    } finally {
      this.signal.removeEventListener("abort", wake);
    }
  }

  /** A request that had no reply must be closed, or the server takes what follows as evidence of one. */
  #cutOff(): void {
    if (this.#draft !== null) this.#send({ type: "cutOff", text: this.#draft }, this.#awaitingReply.length > 0);
    this.#draft = null;
  }

  #openCall({ ref, tool, input }: Call): void {
    if (this.#openCalls.has(ref)) return;
    this.#openCalls.add(ref);
    this.#send({ type: "call", ref, tool: clip(tool, 200), input: toJson(input) });
  }

  /** The `essential` reports are those that a receipt or the task's end depends on. */
  #send(report: Report, essential = false): void {
    if (!this.#ended) this.#connection.send(report, essential);
  }
}
