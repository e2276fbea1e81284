import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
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

/** While new words are searched for, the hits of the last ones stay, as placeholder data. */
export const useSearch = (words: string) =>
  useInfiniteQuery({
    queryKey: ["search", words],
    queryFn: async ({ signal, pageParam: cursor }) =>
      words ? request("GET /search", { query: { q: words, cursor }, signal }) : { items: [], next: null },
    initialPageParam: "0",
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

export const useSentRequest = (taskId: string, step: number) =>
  useQuery({
    queryKey: ["request", taskId, step],
    queryFn: ({ signal }) => request("GET /tasks/:id/requests/:step", { params: { id: taskId, step }, signal }),
    gcTime: 0,
  });
