/** The gap between the retries of two waiting tasks, so that they do not all retry at once. */
const SPACING_MS = 500;

/** However many tasks wait, their retries are spread over no more than this. */
const LONGEST_SPREAD_MS = 30_000;

/**
 * Whether a model is rate-limited or overloaded. This server's tasks share it, so that when one is refused the others
 * wait without making a request.
 */
export class Congestion {
  /** The provider's message in its latest refusal. */
  reason = "";
  private untilMs = 0;
  private lastRetryMs = 0;
  private busyReports = 0;

  isBusy(nowMs: number): boolean {
    return nowMs < this.untilMs;
  }

  reportBusy(reason: string, seconds: number, nowMs: number): void {
    this.reason = reason;
    this.untilMs = Math.max(this.untilMs, nowMs + seconds * 1000);
    this.busyReports += 1;
  }

  /** Reserves a time for one waiting task to retry, and returns it in seconds from now. */
  reserveRetryDelay(nowMs: number): number {
    const next = Math.max(this.untilMs, this.lastRetryMs + SPACING_MS);
    if (next > this.untilMs + LONGEST_SPREAD_MS)
      return (this.untilMs + Math.random() * LONGEST_SPREAD_MS - nowMs) / 1000;
    this.lastRetryMs = next;
    return (next - nowMs) / 1000;
  }

  /**
   * Makes a request. If the provider accepts it, and has refused no other meanwhile, the model no longer counts as
   * busy.
   */
  async observe<T>(request: () => PromiseLike<T>): Promise<T> {
    const { busyReports } = this;
    const accepted = await request();
    if (busyReports === this.busyReports) {
      this.untilMs = 0;
      this.lastRetryMs = 0;
    }
    return accepted;
  }
}
