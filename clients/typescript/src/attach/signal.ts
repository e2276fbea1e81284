/** Wakes whoever waits for it. */
export class Signal {
  private readonly waiters = new Set<() => void>();

  notify(): void {
    for (const wake of this.waiters) wake();
  }

  /**
   * Resolves with true at the next `notify`, or with false once the time is up. The wait keeps the process alive only
   * with `keepAlive`.
   */
  wait(ms: number, { keepAlive = false } = {}): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (notified: boolean) => {
        clearTimeout(timer);
        this.waiters.delete(wake);
        resolve(notified);
      };
      const wake = () => end(true);
      const timer = setTimeout(end, ms, false);
      if (!keepAlive) timer.unref();
      this.waiters.add(wake);
    });
  }
}
