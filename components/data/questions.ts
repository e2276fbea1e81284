import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { Answer } from "@/server/core/questions";
import type { Question } from "@/server/core/shapes";
import { request } from "./http";

export function useAnswer(questionId: string) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: (answer: Answer) => request("POST /questions/:id/answer", { params: { id: questionId }, body: answer }),
    onSuccess: (question) => void queries.setQueryData(["closed question", questionId], question),
  });
}

/** How a question ended. It is fetched once, when it has `closed`. */
export const useClosedQuestion = (id: string, closed: boolean): Question | undefined =>
  useQuery({
    queryKey: ["closed question", id],
    queryFn: ({ signal }) => request("GET /questions/:id", { params: { id }, signal }),
    enabled: closed,
  }).data;

export const useTakeOver = (questionId: string) =>
  useMutation({ mutationFn: () => request("POST /questions/:id/take-over", { params: { id: questionId } }) });
