import { skipToken, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import type { Message, StandingMessage, TaskSummary } from "@/server/core/shapes";
import { isLive, lineageOf, type Board } from "./board";
import { request } from "./http";
import { useData } from "./provider";
import { useBoard } from "./tasks";

const REFRESH_MS = 500;

/** A summary hides a few changes, such as one message withdrawn and another sent between two frames. */
const CHECK_MS = 10_000;

/** `tasks` is the board as it was when the list was asked for. */
type Loaded = { items: StandingMessage[]; tasks: Board["tasks"] | undefined };

const mailStampOf = (task: TaskSummary): string =>
  [task.standingCount, task.queuedMessages, isLive(task), task.can.steer, task.lastRewind?.at].join();

/** How soon to fetch the list again, or null if nothing has happened in the run since it was fetched. */
function refreshDelay({ items, tasks }: Loaded, board: Board, rootId: string): number | null {
  const changed = [...board.tasks.values()].filter(
    (task) => task.rootId === rootId && task.seq !== tasks?.get(task.id)?.seq,
  );
  if (changed.length === 0) return null;
  const receipts = items.flatMap((item) => item.receipts);
  const unread = new Set(
    receipts.flatMap(({ taskId, status }) => (status === "queued" || status === "sent" ? taskId : [])),
  );
  const mayDiffer = changed.some((task) => {
    const before = tasks?.get(task.id);
    return !before || unread.has(task.id) || mailStampOf(before) !== mailStampOf(task);
  });
  return mayDiffer ? REFRESH_MS : CHECK_MS;
}

/** The standing messages in force on a task, with their receipts, kept current. Nothing is fetched while there are none. */
export function useStanding({ id, rootId }: TaskSummary): { items: StandingMessage[]; error: Error | null } {
  const { live } = useData();
  const hasAny = useBoard((board) => lineageOf(board, id).some(({ standingCount }) => standingCount > 0));
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: ["standing", id, hasAny],
    queryFn: hasAny
      ? async ({ signal }): Promise<Loaded> => {
          const tasks = live.queries.getQueryData(live.board.queryKey)?.tasks;
          return { tasks, items: (await request("GET /tasks/:id/standing", { params: { id }, signal })).items };
        }
      : skipToken,
    gcTime: 0,
  });
  const delay = useBoard((board) => (error ? CHECK_MS : data && refreshDelay(data, board, rootId)));
  useEffect(() => {
    const timer = delay && !isFetching ? setTimeout(() => void refetch(), delay) : undefined;
    return () => clearTimeout(timer);
  }, [delay, isFetching, refetch]);
  return { items: data?.items ?? [], error };
}

export function useWithdrawStanding({ taskId, id }: Message) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: () => request("DELETE /tasks/:id/messages/:message", { params: { id: taskId, message: id } }),
    onSettled: () => void queries.invalidateQueries({ queryKey: ["standing"] }),
  });
}
