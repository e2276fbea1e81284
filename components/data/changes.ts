import { useQuery } from "@tanstack/react-query";
import type { StepRange } from "@/server/core/changes";
import type { TaskSummary } from "@/server/core/shapes";
import { flatten, forestOf, isLive } from "./board";
import { request } from "./http";
import { useBoard } from "./tasks";

const REFRESH_MS = 200;
const REFRESH_AFTER_ERROR_MS = 3000;

export const ALL_STEPS: StepRange = {};

export const isAllSteps = ({ from, to }: StepRange): boolean => from === undefined && to === undefined;

/** What a task changed in a range of its steps. The list is fetched again whenever the task says that it is out of date. */
export function useChanges(task: TaskSummary, range: StepRange = ALL_STEPS) {
  const stamp = JSON.stringify([task.changesVersion, task.mergeState, isLive(task)]);
  return useQuery({
    // With the stamp in the key, a task that writes faster than the list loads would cancel every request for it.
    queryKey: ["changes", task.id, range.from, range.to],
    queryFn: async ({ signal }) => ({
      ...(await request("GET /tasks/:id/changes", { params: { id: task.id }, query: range, signal })),
      stamp,
    }),
    refetchInterval: ({ state: { data, error } }) =>
      data !== undefined && data.stamp !== stamp && (error ? REFRESH_AFTER_ERROR_MS : REFRESH_MS),
    // A person can edit the checkout, or move the target, and the task hears of neither.
    refetchOnMount: "always",
    refetchOnWindowFocus: "always",
    structuralSharing: false,
  });
}

/** The tasks under a task that have changed files, each parent before its children. */
export const useSubagentsWithChanges = (id: string): TaskSummary[] =>
  useBoard((board) => {
    const below = forestOf(board).nodes.get(id)?.children.flatMap(flatten) ?? [];
    return below.map(({ task }) => task).filter(({ changes }) => changes !== null && changes.files > 0);
  }) ?? [];
