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

/** The first truthy value of a probe. The timeout only turns a hang into a message. */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  seconds = 40,
): Promise<Exclude<NonNullable<T>, false>> {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(10)) {
    const value = await probe();
    if (value) return value as Exclude<NonNullable<T>, false>;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
