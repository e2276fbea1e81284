/** Between the returns of two waiting tasks. */
const SPACING_MS = 500;

/** However many wait, the last of them returns this long after the first at most. */
const LONGEST_SPREAD_MS = 30_000;

/** What the tasks of this server know of one model's rate limit or overload, so that each need not find it out. */
export class Congestion {
  /** What the provider last said of it. */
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

  /** Gives a waiting task its own moment to return, in seconds from now. */
  reserveRetryDelay(nowMs: number): number {
    const next = Math.max(this.untilMs, this.lastRetryMs + SPACING_MS);
    if (next > this.untilMs + LONGEST_SPREAD_MS)
      return (this.untilMs + Math.random() * LONGEST_SPREAD_MS - nowMs) / 1000;
    this.lastRetryMs = next;
    return (next - nowMs) / 1000;
  }

  /** Makes a request. If the provider takes it, and has refused no other meanwhile, it is busy no longer. */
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
