import { closeSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";
import type Koffi from "koffi";

const SHARED = 1;
const EXCLUSIVE = 2;
const WITHOUT_WAITING = 4;

let native: { flock(descriptor: number, operation: number): number; errno(): number } | undefined;

/** gptme locks with flock(2), which Node lacks, and which no other kind of lock excludes. It loads on first use. */
function load() {
  const koffi = createRequire(import.meta.url)("koffi") as typeof Koffi;
  return { flock: koffi.load(null).func("int flock(int, int)"), errno: () => koffi.errno() };
}

/** Does the work if the lock is free. The work is synchronous, so that gptme waits for the lock only briefly. */
function attempt<T>(descriptor: number, kind: number, work: () => T): { value: T } | null {
  try {
    native ??= load();
    if (native.flock(descriptor, kind | WITHOUT_WAITING) === 0) return { value: work() };
    const errno = native.errno();
    if (errno === constants.errno.EWOULDBLOCK) return null;
    throw new Error(`flock failed with errno ${errno}.`);
  } finally {
    closeSync(descriptor);
  }
}

/** Does the work under the file's lock. It returns null, with nothing done, while another process has the lock. */
export const underLock = <T>(file: string, work: () => T) => attempt(openSync(file, "a"), EXCLUSIVE, work);

export const isLocked = (file: string): boolean => attempt(openSync(file, "r"), SHARED, () => {}) === null;
