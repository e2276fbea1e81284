import { Semaphore } from "async-mutex";
import { abortable } from "@/server/tools/abortable";

const SHARES = 1024;

/** A lock whose waiters can give up. Work that has begun keeps the lock until it ends. */
export class Lock {
  private readonly semaphore = new Semaphore(SHARES);

  alone<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    return this.run(SHARES, signal, work);
  }

  /** Runs beside other shared work. It must not be called from inside such work. */
  shared<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    return this.run(1, signal, work);
  }

  private async run<T>(shares: number, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    signal?.throwIfAborted();
    const acquired = this.semaphore.acquire(shares);
    try {
      if (signal) await abortable(acquired, signal);
      else await acquired;
      return await work();
    } finally {
      void acquired.then(([, release]) => release());
    }
  }
}
