import { usePathname, useSearchParams } from "next/navigation";

/** A task, and the place in it that an address names. `beside` is the id of a second task, to show next to it. */
export type TaskAddress = { taskId: string; tab?: string | null; step?: number | null; beside?: string | null };

export function taskHref({ taskId, tab, step, beside }: TaskAddress): string {
  const query = new URLSearchParams();
  if (tab) query.set("tab", tab);
  if (step) query.set("step", String(step));
  if (beside) query.set("beside", beside);
  return query.size > 0 ? `/tasks/${taskId}?${query}` : `/tasks/${taskId}`;
}

export const taskIdIn = (path: string): string | null => /^\/tasks\/([\w-]+)$/.exec(path)?.[1] ?? null;

/** The task that the address bar names, if it names one. It reads the path, since `useParams` misses `openTask`. */
export function useOpenTaskId(): string | null {
  return taskIdIn(usePathname());
}

export function useOpenTaskAddress(): TaskAddress | null {
  const taskId = useOpenTaskId();
  const query = useSearchParams();
  if (!taskId) return null;
  const beside = taskIdIn(`/tasks/${query.get("beside") ?? ""}`);
  return {
    taskId,
    tab: query.get("tab"),
    step: Number(query.get("step")) || null,
    beside: beside === taskId ? null : beside,
  };
}
