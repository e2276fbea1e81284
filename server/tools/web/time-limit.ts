export class TimeUp extends Error {}

/** Runs work under a signal that aborts with `TimeUp` after this long. It also aborts once the work has ended. */
export async function withTimeLimit<T>(ms: number, signal: AbortSignal, work: (limited: AbortSignal) => Promise<T>) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(new TimeUp()), ms);
  try {
    return await work(AbortSignal.any([signal, limit.signal]));
  } finally {
    clearTimeout(timer);
    limit.abort();
  }
}
