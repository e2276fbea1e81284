import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import type { TaskSummary } from "@/server/core/shapes";
import { endingSeen } from "./backlogs";
import { request } from "./http";
import { turnPushOff } from "./notifications";
import { useMarkRead } from "./read-marks";
import type { BodyOf } from "./requests";

export const useStartTask = () =>
  useMutation({ mutationFn: (body: BodyOf<"POST /tasks">) => request("POST /tasks", { body }) });

export const useStartDemo = () => useMutation({ mutationFn: () => request("POST /demo") });

export const useEditTask = (id: string) =>
  useMutation({
    mutationFn: (body: BodyOf<"PATCH /tasks/:id">) => request("PATCH /tasks/:id", { params: { id }, body }),
  });

/** An external agent's options with their values, which a summary lacks. A change of one can change the others' values. */
export const useOptionValues = ({ id, agentOptions }: TaskSummary) =>
  useQuery({
    queryKey: ["agent options", id, agentOptions],
    queryFn: async ({ signal }) => (await request("GET /tasks/:id", { params: { id }, signal })).agentOptions,
    placeholderData: keepPreviousData,
    staleTime: 0,
  });

export const useArchive = (rootId: string) =>
  useMutation({
    mutationFn: (verb: "archive" | "unarchive") => request(`POST /tasks/:id/${verb}`, { params: { id: rootId } }),
  });

export const useDeleteRun = (rootId: string) =>
  useMutation({ mutationFn: () => request("DELETE /tasks/:id", { params: { id: rootId } }) });

export const useSignOut = () =>
  useMutation({
    mutationFn: () => turnPushOff().then(() => request("POST /logout")),
    onSuccess: () => location.assign("/login"),
  });

/** Retries or dismisses failed tasks, all at once. If some are refused, the others still go ahead. */
export function useSettleFailures() {
  const markRead = useMarkRead();
  return useMutation({
    async mutationFn({ verb, tasks }: { verb: "retry" | "dismiss"; tasks: TaskSummary[] }) {
      if (verb === "dismiss") markRead({ marks: tasks.map(endingSeen) });
      const requests = tasks.map(({ id }) => request(`POST /tasks/:id/${verb}`, { params: { id } }));
      await Promise.allSettled(requests);
      await Promise.all(requests);
    },
  });
}
