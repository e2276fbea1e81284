import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { AskBody, Mail, Question, RegisterTaskBody, Report, ReportBody, Standing } from "../api.js";
import { hasCode, isOutage, messageOf, TillerError } from "../errors.js";
import { backoffMs, Http } from "../http.js";
import { Outbox } from "./outbox.js";
import { Signal } from "./signal.js";
import type { LinkOptions } from "./types.js";

/** Reports gather for this long, unless the agent waits for them to be stored. */
const TICK_MS = 50;
const POLL_SECONDS = 30;
/** How long the last reports of a task that has ended are kept for a server that is away. */
const LINGER_MS = 600_000;

type Intent = Pick<ReportBody, "next" | "result">;
/** `mail` is the reply, or null once an attempt has failed. */
type Exchange = { intent: Intent; mail?: Mail | null };

/** By URL and token, so that all the tasks of a process pay for an outage, and speak of it, once. */
const servers = new Map<string, { isSlow: boolean; hasWarned: boolean }>();

/** One task's side of the attach protocol. It works in the background, never throws, and lets the process exit. */
export class Link {
  paused = false;
  /** Rings when the standing may have changed. */
  readonly news = new Signal();
  private readonly http: Http;
  private readonly server;
  private readonly patienceMs: number;
  private readonly outbox = new Outbox();
  private readonly closing = new AbortController();
  private readonly urgency = new Signal();
  private readonly progress = new Signal();
  private readonly exchanges: Exchange[] = [];
  private state: "behind its parent" | "new" | "registered" | "closed" = "new";
  private isPumping = false;
  private isWatching = false;
  private lingering: NodeJS.Timeout | undefined;

  constructor(
    private readonly registration: RegisterTaskBody,
    private readonly options: LinkOptions,
    private readonly parent: Link | undefined,
    private readonly onCancel: (cancelled: NonNullable<Standing["cancelled"]>) => void,
  ) {
    this.http = new Http({ ...options, retries: 0 }, true);
    this.patienceMs = options.patienceMs ?? 2000;
    const key = `${this.http.url} ${this.http.token}`;
    this.server = servers.get(key) ?? { isSlow: false, hasWarned: false };
    servers.set(key, this.server);
    if (!parent || parent.state === "closed") {
      this.pump();
      return;
    }
    // It is registered in its place among the parent's reports: after the call that starts it, and before its result.
    this.state = "behind its parent";
    setMaxListeners(0, parent.closing.signal);
    parent.closing.signal.addEventListener("abort", () => this.release(), { signal: this.closing.signal });
    parent.outbox.addErrand(async () => {
      if (this.state === "behind its parent") await this.register();
      this.pump();
    });
    parent.pump();
  }

  send(report: Report, essential: boolean): void {
    if (this.state === "closed") return;
    this.outbox.add(report, essential);
    this.pump();
  }

  /** Has every report stored, and gives the server's reply. It gives null as soon as the server fails or is slow. */
  async exchange(intent: Intent = {}): Promise<Mail | null> {
    if (this.state === "behind its parent") await this.parent?.exchange();
    if (this.state === "behind its parent" || this.state === "closed") return null;
    const exchange: Exchange = { intent };
    this.exchanges.push(exchange);
    this.pump();
    this.urgency.ring();
    while (exchange.mail === undefined && !this.server.isSlow) {
      if (await this.progress.wait(this.patienceMs, { holds: true })) continue;
      this.server.isSlow = true;
      this.warnOfOutage(`Tiller at ${this.http.url} does not reply.`);
    }
    this.exchanges.splice(this.exchanges.indexOf(exchange), 1);
    return exchange.mail ?? null;
  }

  /** Gives null if the question cannot be put. Once it is put, it outlasts an outage. */
  async ask(body: AskBody, stop: AbortSignal): Promise<Question | null> {
    if (!(await this.exchange())) return null;
    const signal = AbortSignal.any([stop, this.closing.signal]);
    const path = { id: this.registration.id };
    const hold = setInterval(() => {}, POLL_SECONDS * 1000);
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
      clearInterval(hold);
    }
  }

  /** Closes once the last report is stored. */
  async end(): Promise<void> {
    this.lingering = setTimeout(() => this.close(), LINGER_MS).unref();
    if (this.outbox.isEmpty && this.state === "registered") this.close();
    else await this.exchange();
  }

  private close(): void {
    this.state = "closed";
    this.paused = false;
    clearTimeout(this.lingering);
    this.closing.abort();
    this.settle(this.exchanges, null);
    this.news.ring();
  }

  private release(): void {
    if (this.state === "behind its parent") this.state = "new";
    this.pump();
  }

  private get waiting(): Exchange | undefined {
    return this.exchanges.find(({ mail }) => mail === undefined);
  }

  /** A server that was slow is asked again until it is quick, since nobody waits for it before then. */
  private get hasWork(): boolean {
    if (this.state === "closed" || this.state === "behind its parent") return false;
    return this.state === "new" || !this.outbox.isEmpty || this.waiting !== undefined || this.server.isSlow;
  }

  private pump(): void {
    if (this.isPumping) return;
    this.isPumping = true;
    void (async () => {
      for (let failures = 0; this.hasWork;) {
        if (!this.waiting) await this.urgency.wait(failures > 0 ? backoffMs(failures) : TICK_MS);
        const began = performance.now();
        try {
          await this.sendBatch();
          failures = 0;
          this.server.isSlow &&= performance.now() - began > this.patienceMs;
          this.server.hasWarned &&= this.server.isSlow;
          if (this.lingering && this.outbox.isEmpty) this.close();
        } catch (error) {
          failures += 1;
          this.recover(error);
          this.settle(this.exchanges, null);
        }
      }
      this.isPumping = false;
    })();
  }

  private async sendBatch(): Promise<void> {
    if (this.state === "new") await this.register();
    await this.outbox.runErrands();
    const { id, stream } = this.registration;
    const batch = this.outbox.next();
    const exchange = this.outbox.hasMore ? undefined : this.waiting;
    const body = { stream, ...batch, ...exchange?.intent };
    try {
      const mail = await this.http.json("report", { path: { id }, body, signal: this.closing.signal });
      this.outbox.confirm();
      this.hear(mail);
      this.settle(exchange ? [exchange] : [], mail);
    } catch (error) {
      if (!isAboutContent(error)) throw error;
      const report = this.outbox.reject();
      if (report) this.warn(`Tiller refused a "${report.type}" report, which is left out. ${error.message}`);
      if (batch.reports.length === 0) throw error;
    }
  }

  private async register(): Promise<void> {
    try {
      this.hear(await this.http.json("registerTask", { body: this.registration, signal: this.closing.signal }));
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
    if (!this.isWatching) void this.watch();
  }

  private async watch(): Promise<void> {
    this.isWatching = true;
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
        this.hear(standing);
        this.news.ring();
        if (standing.finished) break;
        failures = 0;
        cancelled = standing.cancelled !== null;
      } catch (error) {
        this.recover(error);
        this.pump();
        await sleep(backoffMs(failures++), undefined, { ref: false });
      }
    }
    this.isWatching = false;
  }

  private hear({ paused, cancelled }: Standing): void {
    this.paused = paused;
    if (cancelled) this.onCancel(cancelled);
  }

  private settle(exchanges: Exchange[], mail: Mail | null): void {
    for (const exchange of exchanges) if (exchange.mail === undefined) exchange.mail = mail;
    this.progress.ring();
  }

  private recover(error: unknown): void {
    if (this.state === "closed") return;
    if (hasCode(error, "stale")) return this.detach(error);
    // The server has other data now.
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

/** By status, since a proxy may have a lower limit than the server. */
const isAboutContent = (error: unknown): error is TillerError =>
  error instanceof TillerError && (error.httpStatus === 400 || error.httpStatus === 413);
