import { refuseToGoBack } from "@/server/core/decide/rewinds";
import type { TaskEvent } from "@/server/core/events";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import { RewindPlan, targetIn, type RewindTarget } from "@/server/core/rewind-plan";
import type { TaskState } from "@/server/core/state";
import type { RewindDeps } from "./deps";

/** A task, the moment that it would go back to, and the other tasks of its run. */
export type Planned = RewindTarget & { task: TaskState; log: TaskEvent[]; plan: RewindPlan; run: TaskState[] };

/** `earlier` is a plan for the same step. It still holds if the log has not grown. */
export async function planFor(
  { ledger, logs }: RewindDeps,
  task: TaskState,
  step: number | null,
  earlier?: Planned,
): Promise<Result<Planned>> {
  const refusal = refuseToGoBack(task);
  if (refusal) return refusal;
  const log = await logs.keep(task);
  const run = await ledger.store.runOf(task);
  if (earlier?.log === log) return accept({ ...earlier, task, run });
  const target = targetIn(log, step);
  if (target.error) return target;
  return accept({ ...target.value, task, log, plan: new RewindPlan(task, log, target.value.keepsUpTo, step), run });
}

/** A person who asks to drop something must not believe that it is gone when it is not. */
export function refuseUnknown(forget: string[], said: { id: string }[]): Refusal | undefined {
  const ids = new Set(said.map(({ id }) => id));
  const unknown = forget.find((id) => !ids.has(id));
  return unknown === undefined
    ? undefined
    : refuse("invalid_input", `forget: ${unknown} is no message or answer that was given after that step's request.`);
}

/** The hosts that have the checkout or the checkpoints of any of these tasks, each with one such task. */
export function hostsOf(tasks: TaskState[]): Map<string, string> {
  return new Map(
    tasks.flatMap(({ id, isolated, host, changes }) =>
      (isolated && host ? [host] : (changes?.hosts ?? [])).map((name) => [name, id] as const),
    ),
  );
}
