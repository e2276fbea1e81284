import type { TaskPort } from "@/server/core/ports";

/** Resolves once the condition is met after a commit of the task, the signal aborts, or the time is up. */
export async function until(
  task: Pick<TaskPort, "changed">,
  isMet: () => boolean,
  signal: AbortSignal,
  seconds?: number,
): Promise<void> {
  const over = Promise.withResolvers<true>();
  const end = () => over.resolve(true);
  const timer = seconds === undefined ? undefined : setTimeout(end, seconds * 1000);
  signal.addEventListener("abort", end);
  while (!isMet() && !signal.aborted) {
    const isOver = await Promise.race([over.promise, task.changed()]);
    if (isOver) break;
  }
  clearTimeout(timer);
  signal.removeEventListener("abort", end);
}
