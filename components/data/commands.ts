import { useMutation } from "@tanstack/react-query";
import { request } from "./http";
import { turnPushOff } from "./notifications";
import type { BodyOf } from "./requests";

export const useStartTask = () =>
  useMutation({ mutationFn: (body: BodyOf<"POST /tasks">) => request("POST /tasks", { body }) });

export const useStartDemo = () => useMutation({ mutationFn: () => request("POST /demo") });

export const useRename = (id: string) =>
  useMutation({ mutationFn: (name: string | null) => request("PATCH /tasks/:id", { params: { id }, body: { name } }) });

export const useChangeModel = (id: string) =>
  useMutation({ mutationFn: (model: string) => request("PATCH /tasks/:id", { params: { id }, body: { model } }) });

export const useRetry = (id: string) =>
  useMutation({ mutationFn: () => request("POST /tasks/:id/retry", { params: { id } }) });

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
