import { randomUUID } from "node:crypto";
import { errorText, refuse, type Result } from "@/server/core/refusal";
import type { HostCall, Relay } from "./relay";

const PROBE_MS = 1000;
/** How long a host has to answer before a call, and how long it may then be silent. */
const SILENCE_MS = { before: 5000, during: 15_000 };
const LONGEST_CALL_MS = 600_000;

type Handler = (call: HostCall, signal: AbortSignal) => Promise<Result<unknown>>;

/** With no result, `wasSent` says whether the call may have run, or may yet. */
export type HostReply = { result: Result<unknown> } | { result?: undefined; wasSent: boolean };

type Waiter = { heard(server: string, isRunning: boolean): void; replied(result: Result<unknown>): void };

/**
 * Calls from one server to another, over a relay that may lose any message. A call is sent only once its host has
 * answered a probe, so a host that is gone is known not to have it. It is sent once, to one process, and so never runs
 * twice.
 */
export class HostCalls {
  /** Names this process. */
  private readonly server = randomUUID();
  private readonly waiting = new Map<string, Waiter>();
  private readonly running = new Map<string, { controller: AbortController; done: Promise<void> }>();
  private handler: Handler | undefined;

  constructor(
    private readonly relay: Relay,
    host: string,
  ) {
    const { server, waiting, running } = this;
    relay.on("probe", ({ id, host: wanted }) => {
      if (wanted === host && (this.handler || running.has(id)))
        relay.send("probeAnswer", { id, server, isRunning: running.has(id) });
    });
    relay.on("call", ({ id, server: wanted, call }) => wanted === server && this.run(id, call));
    relay.on("callCancelled", (id) => running.get(id)?.controller.abort());
    relay.on("probeAnswer", (answer) => waiting.get(answer.id)?.heard(answer.server, answer.isRunning));
    relay.on("callResult", ({ id, result }) => waiting.get(id)?.replied(result));
  }

  /** Begins to take other servers' calls. */
  start(handler: Handler): void {
    this.handler = handler;
  }

  /** Cancels the calls that are running here, and waits for them. */
  async stop(): Promise<void> {
    this.handler = undefined;
    for (const { controller } of this.running.values()) controller.abort();
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  async call(host: string, call: HostCall, callerSignal: AbortSignal): Promise<HostReply> {
    if (callerSignal.aborted) return { wasSent: false };
    const { relay } = this;
    const id = randomUUID();
    const reply = Promise.withResolvers<HostReply>();
    let wasSent = false;
    function giveUp(): void {
      if (wasSent) relay.send("callCancelled", id);
      reply.resolve({ wasSent });
    }
    let silence = setTimeout(giveUp, SILENCE_MS.before);
    this.waiting.set(id, {
      heard(server, isRunning) {
        if (wasSent && !isRunning) return;
        clearTimeout(silence);
        silence = setTimeout(giveUp, SILENCE_MS.during);
        if (!wasSent) relay.send("call", { id, server, call });
        wasSent = true;
      },
      replied: (result) => reply.resolve({ result }),
    });
    const probe = () => relay.send("probe", { id, host });
    const probing = setInterval(probe, PROBE_MS);
    const deadline = setTimeout(giveUp, LONGEST_CALL_MS);
    callerSignal.addEventListener("abort", giveUp);
    probe();
    return reply.promise.finally(() => {
      this.waiting.delete(id);
      clearInterval(probing);
      clearTimeout(silence);
      clearTimeout(deadline);
      callerSignal.removeEventListener("abort", giveUp);
    });
  }

  private run(id: string, call: HostCall): void {
    const controller = new AbortController();
    // The caller may have died, and so never cancel.
    const deadline = setTimeout(() => controller.abort(), LONGEST_CALL_MS);
    const work = this.handler?.(call, controller.signal) ?? Promise.resolve(STOPPING);
    const done = work
      .catch((error: unknown) => refuse("unavailable", errorText(error)))
      .then((result) => {
        clearTimeout(deadline);
        this.running.delete(id);
        this.relay.send("callResult", { id, result });
      });
    this.running.set(id, { controller, done });
  }
}

const STOPPING = refuse("unavailable", "The server that was to do this is stopping. Try again once it is back.");
