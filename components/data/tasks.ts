import { skipToken, useIsFetching, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import type { Glance } from "@/server/core/frames";
import type { TaskSummary } from "@/server/core/shapes";
import { nameOf } from "@/server/core/views";
import { flatten, forestOf, isLive, lineageOf, type Board, type Forest, type RunList } from "./board";
import { useCell } from "./cell";
import { request } from "./http";
import type { Connection } from "./live";
import { useData } from "./provider";

/** Follows one part of the board. The component renders again only when that part's contents change. */
export function useBoard<T>(select: (board: Board) => T): T | undefined {
  return useQuery({ ...useData().live.board, select }).data;
}

export const useForest = (): Forest | undefined => useBoard(forestOf);

export const useTask = (id: string): TaskSummary | undefined => useBoard((board) => board.tasks.get(id));

/** The earlier results of a task that has ended. They are fetched, since a summary carries only their number. */
export function useEarlierResults(id: string) {
  const seq = useBoard(({ tasks }) => {
    const task = tasks.get(id);
    return task && !isLive(task) && task.earlierResultCount > 0 ? task.seq : null;
  });
  return useQuery({
    queryKey: ["earlier results", id, seq],
    queryFn: seq
      ? async ({ signal }) => (await request("GET /tasks/:id", { params: { id }, signal })).earlierResults
      : skipToken,
  });
}

export type Crumb = { id: string; name: string };

export const useLineage = (id: string): Crumb[] =>
  useBoard((board) => lineageOf(board, id).map((task) => ({ id: task.id, name: nameOf(task) }))) ?? [];

/** The totals of a task and all under it. */
export const useSubtree = (id: string) =>
  useBoard((board) => {
    const node = forestOf(board).nodes.get(id);
    return node && { costUsd: node.costUsd, tokens: node.tokens, estimated: node.estimated, live: node.live };
  });

/** The live ones among a task and all under it, which is what a control on that task reaches. */
export function liveTasksFrom(board: Board, id: string): TaskSummary[] {
  const node = forestOf(board).nodes.get(id);
  return (node ? flatten(node) : []).map(({ task }) => task).filter(isLive);
}

/** Makes sure that a task is on the board. True once the server has said that there is no such task. */
export function useMissing(id: string): boolean {
  const { live } = useData();
  useEffect(() => {
    live.show(id);
    return () => live.hide(id);
  }, [live, id]);
  return useBoard((board) => board.missing.includes(id) && !board.tasks.has(id)) ?? false;
}

export const useConnection = (): Connection => useCell(useData().live.connection, (connection) => connection);

export const useLiveSince = (): number => useCell(useData().live.liveSince, (since) => since);

/** Keeps the finished runs of a list on the board, while the component is mounted. */
export function useRunList({ archived, having }: RunList): { showOlder: () => void; isLoading: boolean } {
  const { live } = useData();
  useEffect(() => {
    live.listRuns({ archived, having });
    return () => live.listRuns({ archived: false });
  }, [live, archived, having]);
  return { showOlder: () => live.showOlderRuns(), isLoading: useIsFetching(live.board) > 0 };
}

/** When a task began its current action, or last streamed anything. */
export const useLastHeard = ({ id, activity: { since } }: TaskSummary): string =>
  useCell(useData().live.lastStreamed, (times) => [since, times[id] ?? ""].toSorted()[1] ?? since);

export const useOutage = (): string | null => useCell(useData().live.outage, (outage) => outage);

/** What a task's card shows besides its summary. It is kept up to date only while the card is on screen. */
export const useGlance = (id: string): Glance | undefined => useCell(useData().live.glances, (all) => all.get(id));
