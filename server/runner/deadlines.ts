import type { Logger } from "pino";
import { deadlineOf } from "@/server/core/readiness";
import type { Instant } from "@/server/core/time";
import type { Bus } from "@/server/live/bus";
import type { Ledger } from "@/server/tasks/ledger";

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const RETRY_MS = 1000;

/** One timer for the deadlines of all tasks: retries, waits and questions that expire. */
export class Deadlines {
  private timer: { at: number; handle: NodeJS.Timeout } | undefined;
  private sweeping = Promise.resolve();
  private stopped = false;

  constructor(
    private readonly ledger: Ledger,
    private readonly bus: Bus,
    private readonly log: Logger,
  ) {}

  start(): void {
    this.bus.subscribeToOwn((task) => this.expect(deadlineOf(task)));
  }

  /** Looks for the deadlines that this process has not heard of. */
  check(): void {
    this.setTimer(Date.now());
  }

  stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer?.handle);
    return this.sweeping;
  }

  private expect(deadline: Instant | null): void {
    if (deadline) this.setTimer(Date.parse(deadline));
  }

  private setTimer(at: number): void {
    if (this.stopped || (this.timer && this.timer.at <= at)) return;
    clearTimeout(this.timer?.handle);
    const ring = () => {
      this.timer = undefined;
      this.sweeping = this.sweeping.then(() => this.sweep());
    };
    this.timer = { at, handle: setTimeout(ring, Math.min(Math.max(0, at - Date.now()), LONGEST_TIMER_MS)) };
  }

  private async sweep(): Promise<void> {
    try {
      const earliest = await this.ledger.store.earliestDeadlines();
      let delayMs = 0;
      for (const { id, deadline } of earliest) {
        if (Date.parse(deadline) > Date.now()) return this.expect(deadline);
        const { error } = await this.ledger.apply(id, { type: "passTime" });
        if (error) delayMs = RETRY_MS;
      }
      if (earliest.length > 0) this.setTimer(Date.now() + delayMs);
    } catch (error) {
      this.log.error({ err: error }, "Deadlines could not be checked");
      this.setTimer(Date.now() + RETRY_MS);
    }
  }
}
