import { useMutation } from "@tanstack/react-query";
import type { NewTask } from "@/server/core/inputs";
import type { Task } from "@/server/core/shapes";
import { post, request } from "./http";
import { turnPushOff } from "./notifications";

export const useStartTask = () => useMutation({ mutationFn: (task: NewTask) => post<Task>("/tasks", task) });

export const useStartDemo = () => useMutation({ mutationFn: () => post<Task>("/demo") });

export const useRename = (taskId: string) =>
  useMutation({ mutationFn: (name: string | null) => request("PATCH", `/tasks/${taskId}`, { name }) });

export const useChangeModel = (taskId: string) =>
  useMutation({ mutationFn: (model: string) => request("PATCH", `/tasks/${taskId}`, { model }) });

export const useRetry = (taskId: string) => useMutation({ mutationFn: () => post(`/tasks/${taskId}/retry`) });

export const useArchive = (rootId: string) =>
  useMutation({ mutationFn: (verb: "archive" | "unarchive") => post(`/tasks/${rootId}/${verb}`) });

export const useDeleteRun = (rootId: string) =>
  useMutation({ mutationFn: () => request("DELETE", `/tasks/${rootId}`) });

export const useSignOut = () =>
  useMutation({
    mutationFn: () => turnPushOff().then(() => post("/logout")),
    onSuccess: () => location.assign("/login"),
  });
