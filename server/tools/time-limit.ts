/** The time limit of a command or a download. It does not count the waits to be let through to a host. */
export class TimeLimit {
  private readonly controller = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private leftMs: number;
  private runningSince = 0;
  private waits = 0;

  readonly signal = this.controller.signal;

  /** With null, the time never runs out. */
  constructor(seconds: number | null) {
    this.leftMs = (seconds ?? Infinity) * 1000;
    this.resume();
  }

  async pausedFor<T>(wait: Promise<T>): Promise<T> {
    if (this.waits === 0) {
      clearTimeout(this.timer);
      this.leftMs -= performance.now() - this.runningSince;
    }
    this.waits += 1;
    try {
      return await wait;
    } finally {
      this.waits -= 1;
      if (this.waits === 0) this.resume();
    }
  }

  cancel(): void {
    this.leftMs = Infinity;
    clearTimeout(this.timer);
  }

  private resume(): void {
    this.runningSince = performance.now();
    if (this.leftMs < Infinity) this.timer = setTimeout(() => this.controller.abort(), Math.max(0, this.leftMs));
  }
}
