import { useQueries, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import type { Log } from "@/server/core/entries";
import { isInSpans } from "@/server/core/lineage";
import { beginsStep, type Draft } from "@/server/core/live";
import { saysTheSame } from "@/server/core/message-content";
import type { StepSpan } from "@/server/core/moments";
import { isFinal } from "@/server/core/projections";
import type { Message } from "@/server/core/shapes";
import { useCell } from "./cell";
import { ApiError, request } from "./http";
import { lastSeq } from "./log";
import { useData } from "./provider";
import { useBoard } from "./tasks";

/** A task's log, kept current. */
export function useLog(taskId: string) {
  const { live } = useData();
  const { data: log, error, failureReason, isFetching, refetch } = useQuery(live.log(taskId));
  useEffect(() => live.watch(taskId), [live, taskId]);

  // The board hears of every commit, so a log that trails it has missed a frame, for whatever reason.
  const known = useBoard((board) => board.tasks.get(taskId)?.seq) ?? 0;
  useEffect(() => {
    // The cache may be a frame ahead of what has been rendered.
    if (!log || isFetching || error || lastSeq(live.queries.getQueryData(live.log(taskId).queryKey) ?? log) >= known)
      return;
    void refetch({ cancelRefetch: false });
  }, [live, taskId, known, log, isFetching, error, refetch]);

  return { log, error: error ?? failureReason };
}

/**
 * Calls `onCurrent` whenever the component shows a task and its log up to the latest event that the page knows of.
 * It does not while `isEnabled` is false.
 */
export function useWhenLogIsCurrent(taskId: string, isEnabled: boolean, onCurrent: () => void): void {
  const { live } = useData();
  const known = useBoard((board) => board.tasks.get(taskId)?.seq);
  const loaded = useQuery({ ...live.log(taskId), select: lastSeq }).data ?? 0;
  const tell = useEffectEvent(onCurrent);
  useEffect(() => {
    // A pane that was hidden runs its effects again before it has rendered what happened meanwhile.
    const latest = live.queries.getQueryData(live.board.queryKey)?.tasks.get(taskId)?.seq;
    if (isEnabled && known !== undefined && known === latest && loaded >= known) tell();
  }, [live, taskId, isEnabled, known, loaded]);
}

/** Whether any of these steps is among a task's latest, which are the ones that the cache keeps. */
export const useHasLatelyTaken = (taskId: string, steps: StepSpan[]): boolean =>
  useQuery({
    ...useData().live.log(taskId),
    select: (log) => log.events.some((event) => beginsStep(event) && isInSpans(steps, event.step)),
  }).data ?? false;

const pendingIn = (log: Log): Message[] =>
  [...log.messages.values()].filter((message) => !isFinal(message) && message.step === null);

/** The messages that are in no request yet: queued, or handed to an external agent. Undefined until loaded. */
export const usePendingMessages = (taskId: string): Message[] | undefined =>
  useQuery({ ...useData().live.log(taskId), select: pendingIn }).data;

/** Whether the same words were sent to the task again after this message, by a person or by a retry. */
export const useWasSentAgain = (message: Message): boolean =>
  useQuery({
    ...useData().live.log(message.taskId),
    select: (log) => [...log.messages.values()].some((later) => later.at > message.at && saysTheSame(later, message)),
  }).data ?? false;

/** The reply that is streaming for one attempt at a step. */
export const useDraft = (taskId: string, step: number, attempt: number): Draft | undefined =>
  useCell(useData().live.drafts, (drafts) => {
    const draft = drafts.get(taskId);
    return draft?.step === step && draft.attempt === attempt ? draft : undefined;
  });

/** The end of what a running call has printed. */
export const useLiveOutput = (taskId: string, step: number, call: number): string | undefined =>
  useCell(useData().live.outputs, (outputs) => {
    const output = outputs.get(taskId);
    return output?.step === step && output.call === call ? output.tail : undefined;
  });

export const useOutput = (taskId: string, seq: number, enabled: boolean) =>
  useQuery({
    queryKey: ["output", taskId, seq],
    queryFn: async ({ signal }) =>
      (await request("GET /tasks/:id/outputs/:seq", { params: { id: taskId, seq }, signal })).output,
    enabled,
    gcTime: 0,
  });

async function fetchMessage(taskId: string, id: string): Promise<Message | null> {
  try {
    return await request("GET /tasks/:id/messages/:message", { params: { id: taskId, message: id } });
  } catch (error) {
    if (error instanceof ApiError && error.code === "not_found") return null;
    throw error;
  }
}

/**
 * Each task's copy of one message, by task id: undefined while it loads, and null if its run has been deleted.
 * It is fetched again when its task changes, until its receipt is final.
 */
export function useReceipts(id: string, taskIds: string[]): Map<string, Message | null | undefined> {
  const { queries } = useData().live;
  const seqs = useBoard((board) => taskIds.map((taskId) => board.tasks.get(taskId)?.seq));
  const lastKnown = (taskId: string) => queries.getQueryData<Message | null>(["message", taskId, id]);
  const fetched = useQueries({
    queries: taskIds.map((taskId, index) => ({
      queryKey: ["message", taskId, id, seqs?.[index]],
      enabled: seqs !== undefined,
      async queryFn() {
        const known = lastKnown(taskId);
        const message = known && isFinal(known) ? known : await fetchMessage(taskId, id);
        queries.setQueryData(["message", taskId, id], message);
        return message;
      },
      gcTime: 0,
    })),
  });
  return new Map(
    taskIds.map((taskId, index) => [taskId, fetched[index]?.isSuccess ? fetched[index].data : lastKnown(taskId)]),
  );
}
