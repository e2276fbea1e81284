import { useQuery } from "@tanstack/react-query";
import type { Task } from "@/server/core/shapes";
import { hasUnmergedWork } from "@/server/core/state";
import { request } from "./http";

/** For a dialog that must show how things are now: it is fetched when that opens, and changes only when it asks. */
const FRESH = { gcTime: 0, staleTime: Infinity, refetchOnWindowFocus: false, refetchOnReconnect: false } as const;

/** The tasks of a run that have unmerged work, by the server's word and not by what the page has loaded. */
export const useUnmergedTasks = (rootId: string) =>
  useQuery({
    ...FRESH,
    queryKey: ["unmerged tasks", rootId],
    async queryFn({ signal }) {
      const unmerged: Task[] = [];
      let cursor: string | null | undefined;
      while (cursor !== null) {
        const page = await request("GET /tasks", { query: { root: rootId, cursor }, signal });
        unmerged.push(...page.items.filter(({ mergeState }) => hasUnmergedWork(mergeState)));
        cursor = page.next;
      }
      return unmerged;
    },
  });

/** Its data is null if the workspace is in no repository that has a commit. */
export const useBranches = (workspace: string) =>
  useQuery({
    queryKey: ["branches", workspace],
    queryFn: ({ signal }) => request("GET /branches", { query: { workspace }, signal }),
    staleTime: 0,
  });

/** What is on disk, with each checkout's task. The largest checkout comes first. */
export const useCheckoutUsage = () =>
  useQuery({
    ...FRESH,
    queryKey: ["checkout usage"],
    async queryFn({ signal }) {
      const usage = await request("GET /checkouts", { signal });
      const checkouts = usage.checkouts
        .toSorted((a, b) => b.bytes - a.bytes)
        .map(async (checkout) => {
          // A checkout outlasts its deleted run for a moment.
          const task = await request("GET /tasks/:id", { params: { id: checkout.taskId }, signal }).catch(() => null);
          return { ...checkout, task };
        });
      return { ...usage, checkouts: await Promise.all(checkouts) };
    },
  });
