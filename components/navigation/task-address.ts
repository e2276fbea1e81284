import { usePathname, useSearchParams } from "next/navigation";

/** A task, and the place in it that an address names. */
export type TaskAddress = { taskId: string; tab?: string | null; step?: number | null };

export function taskHref({ taskId, tab, step }: TaskAddress): string {
  const query = new URLSearchParams();
  if (tab) query.set("tab", tab);
  if (step) query.set("step", String(step));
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
  return taskId ? { taskId, tab: query.get("tab"), step: Number(query.get("step")) || null } : null;
}
