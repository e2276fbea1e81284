// oxlint-disable-next-line no-restricted-imports -- the pause between two looks at a condition
import { setTimeout as sleep } from "node:timers/promises";

/** Blocks a model or a tool at a known point until the test opens it. */
export class Gate {
  private readonly opening = Promise.withResolvers<void>();
  private readonly arrival = Promise.withResolvers<void>();
  arrivals = 0;

  /** Resolves once something waits at the gate. */
  readonly reached = this.arrival.promise;

  pass(): Promise<void> {
    this.arrivals += 1;
    this.arrival.resolve();
    return this.opening.promise;
  }

  open(): void {
    this.opening.resolve();
  }
}

/** The pause between two looks at a condition. It grows with the wait so far, since each look costs the server time. */
export const pollDelay = (waitedMs = 0): Promise<void> => sleep(Math.min(10 + waitedMs / 20, 100));

/** The first truthy value of a probe. The timeout only turns a hang into a message. */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  seconds = 40,
): Promise<Exclude<NonNullable<T>, false>> {
  for (const began = Date.now(); Date.now() - began < seconds * 1000; await pollDelay(Date.now() - began)) {
    const value = await probe();
    if (value) return value as Exclude<NonNullable<T>, false>;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
