/** Wakes whoever waits for it. */
export class Signal {
  private readonly waiters = new Set<() => void>();

  ring(): void {
    for (const wake of this.waiters) wake();
  }

  /** Resolves at the next ring, or with false once the time is up. Only a wait that `holds` keeps the process alive. */
  wait(ms: number, { holds = false } = {}): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (rang: boolean) => {
        clearTimeout(timer);
        this.waiters.delete(wake);
        resolve(rang);
      };
      const wake = () => end(true);
      const timer = setTimeout(end, ms, false);
      if (!holds) timer.unref();
      this.waiters.add(wake);
    });
  }
}
