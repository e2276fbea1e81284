import { useMutation } from "@tanstack/react-query";
import type { Broadcast, NewTask } from "@/server/core/inputs";
import type { Refusal, Result } from "@/server/core/refusal";
import type { Message, Task } from "@/server/core/views";
import { ApiError, post, request, unreachable } from "./http";
import { turnPushOff } from "./notifications";
import { useData, type Actions } from "./provider";

/** Runs one of the server actions. A refusal, or a server that is away, becomes the mutation's error. */
export function useAction() {
  const { actions } = useData();
  return useMutation({
    async mutationFn(perform: (actions: Actions) => Promise<Result<unknown>>) {
      const result = await perform(actions).catch(() => null);
      if (!result) throw unreachable();
      if (result.error) throw new ApiError(result.error);
    },
  });
}

// Next runs a tab's actions one at a time, so whatever stops a task goes straight to the API.

export const useControl = (taskId: string) =>
  useMutation({
    mutationFn: ({
      verb,
      ...body
    }: {
      verb: "cancel" | "pause" | "resume" | "wrap-up" | "archive" | "unarchive";
      reason?: string;
    }) => post(`/tasks/${taskId}/${verb}`, body),
  });

/** Acts on several tasks. One that has ended meanwhile, as under a cancelled parent, needs nothing. */
export const useControlMany = () =>
  useMutation({
    async mutationFn({ verb, ids, ...body }: { verb: "cancel" | "pause" | "resume"; ids: string[]; reason?: string }) {
      const settled = await Promise.allSettled(ids.map((id) => post(`/tasks/${id}/${verb}`, body)));
      const failed = settled.find(
        (each) => each.status === "rejected" && (each.reason as ApiError).code !== "task_finished",
      );
      if (failed?.status === "rejected") throw failed.reason;
    },
  });

export const useDeleteRun = (rootId: string) =>
  useMutation({ mutationFn: () => request("DELETE", `/tasks/${rootId}`) });

export const useControlAll = () => useMutation({ mutationFn: (verb: "pause" | "resume") => post(`/${verb}`) });

export const useTakeOver = (questionId: string) =>
  useMutation({ mutationFn: () => post(`/questions/${questionId}/take-over`) });

export const useStartTask = () => useMutation({ mutationFn: (task: NewTask) => post<Task>("/tasks", task) });

export const useStartDemo = () => useMutation({ mutationFn: () => post<Task>("/demo") });

export type BroadcastItem = { taskId: string } & ({ message: Message; error?: undefined } | Refusal);

export const useBroadcast = () =>
  useMutation({
    mutationFn: (broadcast: Broadcast) => post<{ items: BroadcastItem[] }>("/broadcasts", broadcast),
  });

export const useSignOut = () =>
  useMutation({
    mutationFn: () => turnPushOff().then(() => post("/logout")),
    onSuccess: () => location.assign("/login"),
  });
