import { keepPreviousData, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { entriesOf, type RewindEntry } from "@/server/core/entries";
import { saidIn, type Exchanges } from "@/server/core/rewind-entries";
import type { RewindPreview, RewindQuery } from "@/server/core/rewinds";
import type { TaskSummary } from "@/server/core/shapes";
import { nameOf } from "@/server/core/views";
import { flatten, forestOf } from "./board";
import { Cell, useCell } from "./cell";
import { ApiError, request } from "./http";
import { logOf } from "./log";
import { useCan } from "./me";
import { useData } from "./provider";
import type { BodyOf } from "./requests";
import { useBoard } from "./tasks";

/** The dialog that a person has asked for. With no `step`, it starts at the task's latest. */
export type Asked = { verb: "rewind" | "fork" | "undo"; taskId: string; step?: number };

const asked = new Cell<Asked | null>(null);

export const useAsked = (): Asked | null => useCell(asked, (latest) => latest);

/** Opens the rewind dialog, which the shell holds, from anywhere. */
export const askToRewind = (taskId: string, step?: number): void => asked.set({ verb: "rewind", taskId, step });

export const askToFork = (taskId: string, step?: number): void => asked.set({ verb: "fork", taskId, step });

export const askToUndo = (taskId: string): void => asked.set({ verb: "undo", taskId });

export const stopAsking = (): void => asked.set(null);

/** Whether this person can rewind and fork this task. An external agent keeps its history to itself. */
export function useCanGoBack(taskId: string): boolean {
  const isBuiltIn = useBoard(({ tasks }) => tasks.get(taskId)?.external === false) ?? false;
  return useCan("operator") && isBuiltIn;
}

/** Whether the latest rewind of a task is an undo, so that taking it back is a redo. */
export function useWouldRedo({ id, lastRewind }: TaskSummary): boolean {
  const { data: action } = useQuery({
    ...useData().live.log(id),
    select: (log) => entriesOf(log, ({ name }) => name).findLast((entry) => entry.kind === "rewind")?.action,
  });
  return lastRewind?.step === null && action !== "redo";
}

export type ForkOf = { id: string; name: string; step: number };

/** The forks of a task that are among the runs on the board, oldest first. */
export const useForksOf = (taskId: string): ForkOf[] | undefined =>
  useBoard((board) =>
    forestOf(board)
      .roots.flatMap(({ task }) =>
        task.forkedFrom?.taskId === taskId ? { id: task.id, name: nameOf(task), step: task.forkedFrom.step } : [],
      )
      .toReversed(),
  );

const PREVIEW_REFRESH_MS = 1000;

/** A preview that is fetched again for as long as the task, or any task under it, goes on. */
function usePreview<Preview>(taskId: string, of: object, load: (signal: AbortSignal) => Promise<Preview>) {
  const commits = useBoard((board) => {
    const node = forestOf(board).nodes.get(taskId);
    return (node ? flatten(node) : []).reduce((sum, { task }) => sum + task.seq, 0);
  });
  const query = useQuery({
    queryKey: ["preview", taskId, of],
    queryFn: async ({ signal }) => ({ ...(await load(signal)), commits }),
    refetchInterval: ({ state }) => (state.error !== null || state.data?.commits !== commits) && PREVIEW_REFRESH_MS,
    refetchOnWindowFocus: "always",
    placeholderData: keepPreviousData,
    retry: false,
    gcTime: 0,
  });
  // The person may have been in their editor, to take a conflict out of the way. The query notices only a hidden tab.
  const refresh = useEffectEvent(() => void query.refetch({ cancelRefetch: false }));
  useEffect(() => {
    const listener = () => refresh();
    addEventListener("focus", listener);
    return () => removeEventListener("focus", listener);
  }, []);
  return query;
}

export const useRewindPreview = (id: string, query: Partial<RewindQuery>) =>
  usePreview(id, query, (signal) =>
    request("GET /tasks/:id/rewind", {
      params: { id },
      query: query.undo ? { undo: "true" } : { step: query.step },
      signal,
    }),
  );

export const useForkPreview = (id: string, step: number) =>
  usePreview(id, { fork: step }, (signal) =>
    request("GET /tasks/:id/fork", { params: { id }, query: { step }, signal }),
  );

/** A refusal may be news, so the preview is fetched again after one. */
function useGoingBack<Body, Reply>(id: string, send: (body: Body) => Promise<Reply>) {
  const queries = useQueryClient();
  return useMutation({ mutationFn: send, onError: () => queries.invalidateQueries({ queryKey: ["preview", id] }) });
}

/** The task that was last rewound from this page. */
const rewoundHere = new Cell<string | null>(null);

type RewindBody = BodyOf<"POST /tasks/:id/rewind">;

async function rewind(id: string, body: RewindBody): Promise<void> {
  await request("POST /tasks/:id/rewind", { params: { id }, body });
  rewoundHere.set(id);
}

export const useRewind = (id: string) => useGoingBack(id, (body: RewindBody) => rewind(id, body));

export const stopsSubagents = ({ subagents }: RewindPreview): boolean => subagents.some(({ live }) => live);

/** Undoes a rewind at once. It asks first if files are in the way, or if a redo could not put all back. */
export const useQuickUndo = (id: string, undoes: string) =>
  useMutation({
    async mutationFn(requestId: string) {
      const preview = await request("GET /tasks/:id/rewind", { params: { id }, query: { undo: "true" } });
      const send = () => rewind(id, { id: requestId, undo: true, undoes });
      // The page is out of date, so a dialog would be about another rewind. The server says what became of this one.
      if (preview.undoes !== undoes) return send();
      if (stopsSubagents(preview)) return askToUndo(id);
      return send().catch((error: unknown) => {
        if (error instanceof ApiError && error.code === "conflict") askToUndo(id);
        throw error;
      });
    },
  });

/** Calls the listener after each rewind of this task that was made from this page, and not after anyone else's. */
export function useOnRewindHere(taskId: string, listener: () => void): void {
  const onRewind = useEffectEvent(() => rewoundHere.value === taskId && listener());
  useEffect(() => rewoundHere.subscribe(() => onRewind()), []);
}

export const useFork = (id: string) =>
  useGoingBack(id, (body: BodyOf<"POST /tasks/:id/fork">) => request("POST /tasks/:id/fork", { params: { id }, body }));

/** What a rewind kept and dropped. They are fetched if some were said before the steps that the page has loaded. */
export function useSaidIn(entry: RewindEntry, loaded: Exchanges & { taskId: string }) {
  const { taskId: id } = loaded;
  const known = saidIn(entry, loaded);
  const { data } = useQuery({
    queryKey: ["said in a rewind", id, entry.request.seq],
    queryFn: async ({ signal }) =>
      logOf(
        id,
        await request("GET /tasks/:id/transcript", { params: { id }, query: { from: entry.request.seq }, signal }),
      ),
    enabled: !known.isWhole,
    staleTime: Infinity,
  });
  return data && !known.isWhole ? saidIn(entry, data) : known;
}
