import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { PatchQuery } from "@/server/core/changes";
import type { Task } from "@/server/core/shapes";
import { hasUnmergedWork } from "@/server/core/state";
import { request } from "./http";
import type { BodyOf } from "./requests";

/** For what must show how things are now, and then hold still: it is fetched at each mount, and never by itself. */
const FRESH = { gcTime: 0, retry: false, refetchOnWindowFocus: false, refetchOnReconnect: false } as const;

/** All of a task's changes, for a dialog that asks a person to confirm something about them. */
export const useChangesToConfirm = (id: string) =>
  useQuery({
    ...FRESH,
    queryKey: ["changes to confirm", id],
    queryFn: ({ signal }) => request("GET /tasks/:id/changes", { params: { id }, signal }),
  });

/** A request about a task's changes. Those are fetched again afterwards, also after a refusal, which may be news. */
function useChangeRequest<Input = void>(id: string, send: (input: Input) => Promise<unknown>) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: send,
    onError: () => queries.invalidateQueries({ queryKey: ["changes to confirm", id] }),
    onSettled: () => void queries.invalidateQueries({ queryKey: ["changes", id] }),
  });
}

export const useMerge = (id: string) =>
  useChangeRequest(id, (body: BodyOf<"POST /tasks/:id/merge">) =>
    request("POST /tasks/:id/merge", { params: { id }, body }),
  );

export const useResolve = (id: string) =>
  useChangeRequest(id, () => request("POST /tasks/:id/resolve", { params: { id } }));

export const useDiscard = (id: string) =>
  useChangeRequest(id, (body: BodyOf<"POST /tasks/:id/discard">) =>
    request("POST /tasks/:id/discard", { params: { id }, body }),
  );

export const useRevert = (id: string) =>
  useChangeRequest(id, (body: BodyOf<"POST /tasks/:id/revert">) =>
    request("POST /tasks/:id/revert", { params: { id }, body }),
  );

export const fetchPatch = async (id: string, query: PatchQuery): Promise<string> =>
  (await request("GET /tasks/:id/patch", { params: { id }, query })).patch;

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
