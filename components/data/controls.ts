import { useMutation } from "@tanstack/react-query";
import type { ControlResult } from "@/server/core/shapes";
import { Cell, useCell } from "./cell";
import { ApiError, asError, request } from "./http";

export type ControlVerb = "cancel" | "pause" | "resume" | "wrap-up";

/** The tasks that the latest control reached and could not change, with the reason for each by its id. */
export type Unaffected = { verb: ControlVerb; reasons: Map<string, string> };

// This is kept outside any component, because the button that sent the control has often gone when the reply comes.
const unaffected = new Cell<Unaffected | null>(null);

export const useUnaffected = (): Unaffected | null => useCell(unaffected, (latest) => latest);

export const dismissUnaffected = (): void => unaffected.set(null);

function showUnaffected(verb: ControlVerb, results: ControlResult[]): void {
  const reasons = new Map(results.flatMap(({ taskId, error }) => (error ? [[taskId, error.message]] : [])));
  unaffected.set({ verb, reasons });
}

/** Cancels, pauses, resumes or wraps up these tasks, and every live one under them. */
export const useControl = (ids: string[]) =>
  useMutation({
    async mutationFn({ verb, reason }: { verb: ControlVerb; reason?: string }) {
      const replies = await Promise.allSettled(
        ids.map((id) => request(`POST /tasks/:id/${verb}`, { params: { id }, body: { reason } })),
      );
      const results = replies.flatMap((reply) => (reply.status === "fulfilled" ? reply.value.results : []));
      showUnaffected(verb, results);

      // A task that has ended meanwhile, as under a cancelled parent, needs nothing.
      const errors = replies
        .flatMap((reply) => (reply.status === "rejected" ? asError(reply.reason) : []))
        .filter((error) => !(error instanceof ApiError && error.code === "task_finished"));
      const messages = new Set(errors.map(({ message }) => message));
      if (messages.size > 1) throw new Error([...messages].join("\n"));
      if (errors[0]) throw errors[0];
    },
  });

export const useControlAll = () =>
  useMutation({
    mutationFn: async (verb: "pause" | "resume") => showUnaffected(verb, (await request(`POST /${verb}`)).refusals),
  });
