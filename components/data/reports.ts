import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { request } from "./http";
import { useBoard } from "./tasks";

const TIMELINE_REFRESH_MS = 700;

export function useTimeline(rootId: string) {
  const commits = useBoard(({ tasks }) =>
    [...tasks.values()].reduce((sum, task) => sum + (task.rootId === rootId ? task.seq : 0), 0),
  );
  return useQuery({
    queryKey: ["timeline", rootId],
    queryFn: async ({ signal }) => ({
      ...(await request("GET /tasks/:id/timeline", { params: { id: rootId }, signal })),
      commits,
    }),
    refetchInterval: ({ state }) => state.data?.commits !== commits && TIMELINE_REFRESH_MS,
    gcTime: 0,
  });
}

export const useSearch = (query: string) =>
  useQuery({
    queryKey: ["search", query],
    queryFn: async ({ signal }) => (query ? (await request("GET /search", { query: { q: query }, signal })).items : []),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

export const useSentRequest = (taskId: string, step: number) =>
  useQuery({
    queryKey: ["request", taskId, step],
    queryFn: ({ signal }) => request("GET /tasks/:id/requests/:step", { params: { id: taskId, step }, signal }),
    gcTime: 0,
  });
