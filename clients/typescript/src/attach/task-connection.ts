import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { AskBody, Mail, Question, RegisterTaskBody, Report, ReportBody, Standing } from "../api.js";
import { hasCode, isOutage, messageOf, TillerError } from "../errors.js";
import { backoffMs, Http } from "../http.js";
import { ReportQueue } from "./report-queue.js";
import { Signal } from "./signal.js";
import type { ConnectionOptions } from "./types.js";

/** Reports are batched for this long, unless the agent is waiting for them to be stored. */
const TICK_MS = 50;
const POLL_SECONDS = 30;
/** How long an ended task keeps trying to send its last reports to a server that is down. */
const CLOSE_AFTER_END_MS = 600_000;

type Intent = Pick<ReportBody, "next" | "result">;
/**
 * One wait of the agent's for the server. `mail` is undefined until the reply comes, and null if an attempt has failed.
 */
type Exchange = { intent: Intent; mail?: Mail | null };

/**
 * What is known of each server, by URL and token. All the tasks of a process share it, so that an outage causes one
 * wait and one warning.
 */
const servers = new Map<string, { isSlow: boolean; hasWarned: boolean }>();

/** One task's side of the attach protocol. It works in the background, never throws, and lets the process exit. */
export class TaskConnection {
  paused = false;
  /** Notifies when the task may have been paused, resumed, cancelled or finished. */
  readonly standingChanged = new Signal();
  private readonly http: Http;
  private readonly server;
  private readonly patienceMs: number;
  private readonly queue = new ReportQueue();
  private readonly closing = new AbortController();
  private readonly sendNow = new Signal();
  private readonly exchangeSettled = new Signal();
  private readonly exchanges: Exchange[] = [];
  private state: "waiting for parent" | "new" | "registered" | "closed" = "new";
  private isSending = false;
  private isPolling = false;
  private closeTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly registration: RegisterTaskBody,
    private readonly options: ConnectionOptions,
    private readonly parent: TaskConnection | undefined,
    private readonly onCancel: (cancelled: NonNullable<Standing["cancelled"]>) => void,
  ) {
    this.http = new Http({ ...options, retries: 0 }, true);
    this.patienceMs = options.patienceMs ?? 2000;
    const key = `${this.http.url} ${this.http.token}`;
    this.server = servers.get(key) ?? { isSlow: false, hasWarned: false };
    servers.set(key, this.server);
    if (!parent || parent.state === "closed") {
      this.startSending();
      return;
    }
    // It is registered in its place among the parent's reports: after the call that starts it, and before its result.
    this.state = "waiting for parent";
    setMaxListeners(0, parent.closing.signal);
    parent.closing.signal.addEventListener("abort", () => this.stopWaitingForParent(), { signal: this.closing.signal });
    parent.queue.addBarrier(async () => {
      if (this.state === "waiting for parent") await this.register();
      this.startSending();
    });
    parent.startSending();
  }

  send(report: Report, essential: boolean): void {
    if (this.state === "closed") return;
    this.queue.add(report, essential);
    this.startSending();
  }

  /**
   * Sends every queued report, and returns the server's reply. It returns null as soon as the server fails or is slow.
   */
  async exchange(intent: Intent = {}): Promise<Mail | null> {
    if (this.state === "waiting for parent") await this.parent?.exchange();
    if (this.state === "waiting for parent" || this.state === "closed") return null;
    const exchange: Exchange = { intent };
    this.exchanges.push(exchange);
    this.startSending();
    this.sendNow.notify();
    while (exchange.mail === undefined && !this.server.isSlow) {
      if (await this.exchangeSettled.wait(this.patienceMs, { keepAlive: true })) continue;
      this.server.isSlow = true;
      this.warnOfOutage(`Tiller at ${this.http.url} does not reply.`);
    }
    this.exchanges.splice(this.exchanges.indexOf(exchange), 1);
    return exchange.mail ?? null;
  }

  /**
   * Asks a question, and waits for it to close. Returns null if it cannot be sent. Once it is sent, the wait outlasts
   * an outage.
   */
  async ask(body: AskBody, stop: AbortSignal): Promise<Question | null> {
    if (!(await this.exchange())) return null;
    const signal = AbortSignal.any([stop, this.closing.signal]);
    const path = { id: this.registration.id };
    const keepAlive = setInterval(() => {}, POLL_SECONDS * 1000);
    try {
      for (let failures = 0; !signal.aborted;) {
        try {
          const question = await this.http.json("ask", { path, body, query: { wait: POLL_SECONDS }, signal });
          if (question.status !== "open") return question;
        } catch (error) {
          if (!isOutage(error)) break;
          await sleep(backoffMs(failures++), undefined, { signal }).catch(() => {});
        }
      }
      return null;
    } finally {
      clearInterval(keepAlive);
    }
  }

  /** Closes once the last report is stored. */
  async end(): Promise<void> {
    this.closeTimer = setTimeout(() => this.close(), CLOSE_AFTER_END_MS).unref();
    if (this.queue.isEmpty && this.state === "registered") this.close();
    else await this.exchange();
  }

  private close(): void {
    this.state = "closed";
    this.paused = false;
    clearTimeout(this.closeTimer);
    this.closing.abort();
    this.settle(this.exchanges, null);
    this.standingChanged.notify();
  }

  private stopWaitingForParent(): void {
    if (this.state === "waiting for parent") this.state = "new";
    this.startSending();
  }

  private get pendingExchange(): Exchange | undefined {
    return this.exchanges.find(({ mail }) => mail === undefined);
  }

  /**
   * While the server is marked slow no agent waits for it, so requests go on in the background to find out when it is
   * quick again.
   */
  private get hasWork(): boolean {
    if (this.state === "closed" || this.state === "waiting for parent") return false;
    return this.state === "new" || !this.queue.isEmpty || this.pendingExchange !== undefined || this.server.isSlow;
  }

  private startSending(): void {
    if (this.isSending) return;
    this.isSending = true;
    void (async () => {
      for (let failures = 0; this.hasWork;) {
        if (!this.pendingExchange) await this.sendNow.wait(failures > 0 ? backoffMs(failures) : TICK_MS);
        const began = performance.now();
        try {
          await this.sendBatch();
          failures = 0;
          this.server.isSlow &&= performance.now() - began > this.patienceMs;
          this.server.hasWarned &&= this.server.isSlow;
          if (this.closeTimer && this.queue.isEmpty) this.close();
        } catch (error) {
          failures += 1;
          this.handleError(error);
          this.settle(this.exchanges, null);
        }
      }
      this.isSending = false;
    })();
  }

  private async sendBatch(): Promise<void> {
    if (this.state === "new") await this.register();
    await this.queue.runBarriers();
    const { id, stream } = this.registration;
    const batch = this.queue.next();
    const exchange = this.queue.hasMore ? undefined : this.pendingExchange;
    const body = { stream, ...batch, ...exchange?.intent };
    try {
      const mail = await this.http.json("report", { path: { id }, body, signal: this.closing.signal });
      this.queue.confirm();
      this.applyStanding(mail);
      this.settle(exchange ? [exchange] : [], mail);
    } catch (error) {
      if (!isAboutContent(error)) throw error;
      const report = this.queue.reject();
      if (report) this.warn(`Tiller refused a "${report.type}" report, which is left out. ${error.message}`);
      if (batch.reports.length === 0) throw error;
    }
  }

  private async register(): Promise<void> {
    try {
      this.applyStanding(
        await this.http.json("registerTask", { body: this.registration, signal: this.closing.signal }),
      );
    } catch (error) {
      if (this.registration.parentId && hasCode(error, "not_found", "limit_reached", "task_finished")) {
        this.warn(`Tiller shows ${this.registration.agent} without its parent. ${error.message}`);
        this.registration.parentId = undefined;
        return this.register();
      }
      if (isAboutContent(error) || hasCode(error, "id_conflict")) return this.detach(error);
      if (this.state !== "closed") throw error;
    }
    if (this.state === "closed") return;
    this.state = "registered";
    if (!this.isPolling) void this.pollStanding();
  }

  private async pollStanding(): Promise<void> {
    this.isPolling = true;
    const { signal } = this.closing;
    let cancelled = false;
    for (let failures = 0; !signal.aborted;) {
      try {
        const query = { wait: POLL_SECONDS, paused: this.paused, cancelled };
        const standing: Standing = await this.http.json("watchTask", {
          path: { id: this.registration.id },
          query,
          signal,
        });
        this.applyStanding(standing);
        this.standingChanged.notify();
        if (standing.finished) break;
        failures = 0;
        cancelled = standing.cancelled !== null;
      } catch (error) {
        this.handleError(error);
        this.startSending();
        await sleep(backoffMs(failures++), undefined, { ref: false });
      }
    }
    this.isPolling = false;
  }

  private applyStanding({ paused, cancelled }: Standing): void {
    this.paused = paused;
    if (cancelled) this.onCancel(cancelled);
  }

  private settle(exchanges: Exchange[], mail: Mail | null): void {
    for (const exchange of exchanges) if (exchange.mail === undefined) exchange.mail = mail;
    this.exchangeSettled.notify();
  }

  private handleError(error: unknown): void {
    if (this.state === "closed") return;
    if (hasCode(error, "stale")) return this.detach(error);
    // The server no longer has the task, as after a change of database, so it is registered again.
    if (hasCode(error, "not_found") && this.state === "registered") this.state = "new";
    else if (hasCode(error, "unauthenticated", "forbidden")) {
      // Nobody could lift a pause now.
      this.paused = false;
      this.warnOfOutage(`Tiller at ${this.http.url} refuses this agent: check TILLER_TOKEN. ${error.message}`);
    } else this.warnOfOutage(messageOf(error));
  }

  private detach({ message }: Error): void {
    this.warn(`${this.registration.agent} carries on without Tiller. ${message}`);
    this.close();
  }

  private warnOfOutage(message: string): void {
    if (!this.server.hasWarned) this.warn(`${message} The agent carries on, and catches up when it can.`);
    this.server.hasWarned = true;
  }

  private warn(message: string): void {
    (this.options.onWarning ?? console.warn)(message);
  }
}

/**
 * Whether a request was refused for its content or size. It goes by the HTTP status, since a proxy with a lower limit
 * sends no code of Tiller's.
 */
const isAboutContent = (error: unknown): error is TillerError =>
  error instanceof TillerError && (error.httpStatus === 400 || error.httpStatus === 413);
