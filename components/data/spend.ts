import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { SpendGroup } from "@/server/core/spend";
import type { Board } from "./board";
import { request } from "./http";
import { useBoard, useLiveSince } from "./tasks";

export const USUAL_DAYS = 14;

const REFRESH_MS = 2000;

/** No frame tells of midnight, or of an edit to the daily limit. */
const IDLE_REFRESH_MS = 60_000;

/** Changes whenever a task spends, and when the daily limit's question opens or closes. */
function stampOf({ tasks }: Board): string {
  let used = 0;
  let questionId = "";
  for (const { usage, questions } of tasks.values()) {
    used += usage.inputTokens + usage.outputTokens + (usage.costUsd ?? 0);
    questionId = questions.find(({ daily }) => daily)?.id ?? questionId;
  }
  return `${used} ${questionId}`;
}

/** Follows spend. However many tasks are at work, it asks the server at most once in `REFRESH_MS`. */
export function useSpend(days = USUAL_DAYS, by: SpendGroup = "model") {
  const stamp = `${useBoard(stampOf)} ${useLiveSince()}`;
  return useQuery({
    queryKey: ["spend", days, by],
    queryFn: async ({ signal }) => ({ ...(await request("GET /spend", { query: { days, by }, signal })), by, stamp }),
    refetchInterval: ({ state }) => (state.data?.stamp === stamp ? IDLE_REFRESH_MS : REFRESH_MS),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

/** The figures of the daily limit's open question, which the server gives only to an owner. */
export const useDailyGauge = (questionId: string) =>
  useQuery({
    queryKey: ["daily gauge", questionId],
    queryFn: ({ signal }) => request("GET /questions/:id", { params: { id: questionId }, signal }),
    select: ({ limit }) => limit,
    // The steps that were in flight at the limit are still adding to it.
    refetchInterval: 5000,
    gcTime: 0,
  });
