import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { Question } from "@/server/core/shapes";
import type { Answer } from "@/server/core/vocabulary";
import { get, post } from "./http";

export function useAnswer(questionId: string) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: (answer: Answer) => post<Question>(`/questions/${questionId}/answer`, answer),
    onSuccess: (question) => void queries.setQueryData(["closed question", questionId], question),
  });
}

/** How a question ended. It is fetched once, when it has `closed`. */
export const useClosedQuestion = (id: string, closed: boolean): Question | undefined =>
  useQuery({
    queryKey: ["closed question", id],
    queryFn: ({ signal }) => get<Question>(`/questions/${id}`, signal),
    enabled: closed,
  }).data;

export const useTakeOver = (questionId: string) =>
  useMutation({ mutationFn: () => post(`/questions/${questionId}/take-over`) });
