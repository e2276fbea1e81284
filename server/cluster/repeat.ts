import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";

/** Calls `work` at intervals until the signal aborts. Consecutive failures are logged once. */
export async function repeat(
  name: string,
  ms: number,
  work: () => Promise<unknown>,
  { log, signal }: { log: Logger; signal: AbortSignal },
): Promise<void> {
  for (let failing = false; await sleep(ms, true, { signal }).catch(() => false);) {
    try {
      await work();
      failing = false;
    } catch (error) {
      if (!failing && !signal.aborted) log.warn({ err: error }, `${name} failed, and will be tried again`);
      failing = true;
    }
  }
}
