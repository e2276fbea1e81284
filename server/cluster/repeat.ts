import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";

/** Does a chore again and again until the signal aborts. A run of failures is logged once. */
export async function repeat(
  name: string,
  ms: number,
  chore: () => Promise<unknown>,
  { log, signal }: { log: Logger; signal: AbortSignal },
): Promise<void> {
  for (let failing = false; await sleep(ms, true, { signal }).catch(() => false);) {
    try {
      await chore();
      failing = false;
    } catch (error) {
      if (!failing && !signal.aborted) log.warn({ err: error }, `${name} failed, and will be tried again`);
      failing = true;
    }
  }
}
