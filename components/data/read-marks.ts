import { useMutation } from "@tanstack/react-query";
import type { NewReadMarks } from "@/server/core/attention";
import type { TaskSummary } from "@/server/core/shapes";
import { isUnread } from "./backlogs";
import { ApiError, request } from "./http";
import { useData } from "./provider";
import { useBoard } from "./tasks";

export const useIsUnread = (task: TaskSummary): boolean => useBoard((board) => isUnread(board, task)) ?? false;

/** Gives the way to record what this person has read. The page shows it at once, and tells the server when it can. */
export function useMarkRead(): (read: NewReadMarks) => void {
  const { live } = useData();
  const { mutate } = useMutation({
    // With `keepalive`, the request outlasts a tab that is being closed.
    mutationFn: (body: NewReadMarks) => request("POST /read", { body, keepalive: body.marks.length === 1 }),
    onMutate: ({ marks }) => void live.noteRead(marks),
    retry: (_, error) => error instanceof ApiError && error.code === "unavailable",
  });
  return mutate;
}

/** Gives the way to look up the first step of a task that this person has not seen to its end. */
export function useStepRead(taskId: string): () => number {
  const { live } = useData();
  return () => live.queries.getQueryData(live.board.queryKey)?.read.get(taskId)?.step ?? 0;
}
