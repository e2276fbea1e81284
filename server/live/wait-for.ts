import type { Bus, Listener } from "./bus";

type Wait<T> = {
  taskId: string;
  read: () => Promise<T>;
  isDone: (value: T) => boolean;
  /** Whether a commit of the task is worth another read. */
  wakesOn: (...commit: Parameters<Listener>) => boolean;
  signal: AbortSignal;
};

/** Reads something of a task until it is done. Once the signal aborts, it gives that as it stands. */
export async function waitFor<T>(bus: Bus, { taskId, read, isDone, wakesOn, signal }: Wait<T>): Promise<T> {
  let woken = Promise.withResolvers<void>();
  const wake = () => woken.resolve();
  const unsubscribe = bus.subscribe(taskId, (task, events) => void (wakesOn(task, events) && wake()));
  signal.addEventListener("abort", wake);
  try {
    while (true) {
      const value = await read();
      if (isDone(value) || signal.aborted) return value;
      await woken.promise;
      woken = Promise.withResolvers();
    }
  } finally {
    signal.removeEventListener("abort", wake);
    unsubscribe();
  }
}
