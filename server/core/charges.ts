import type { TaskEvent } from "./events";
import { dayOf, type Day, type SpendFigures } from "./spend";
import type { TaskState } from "./state";

/** What one event adds to the record of spend. */
export type Charge = SpendFigures & { day: Day; model: string; usageId?: string };

/**
 * The charges in some of a task's events. `task` is the state after them, and `modelBefore` the model that it had
 * before them. Only a task's own events have its usage, so a subagent or a fork repeats none of another task's.
 */
export function chargesIn(task: TaskState, events: TaskEvent[], modelBefore = task.model): Charge[] {
  let current = modelBefore;
  return events.flatMap((event) => {
    if (event.type === "task.created" || event.type === "model.changed" || event.type === "agent.linked")
      current = event.model ?? current;
    if (!("usage" in event) || ("isCounted" in event && event.isCounted)) return [];
    const { inputTokens, outputTokens, costUsd, cachedTokens = 0, estimated } = event.usage;
    const tokens = inputTokens + outputTokens;
    if (tokens === 0 && !costUsd) return [];
    // An external agent may report its tokens and their cost apart.
    const isPriced = costUsd !== null || (event.type === "usage.reported" && task.usage.costUsd !== null);
    const spentAt = ("spentAt" in event && event.spentAt) || event.at;
    return {
      day: dayOf(Math.min(Date.parse(spentAt), Date.parse(event.at))),
      model: ("model" in event && event.model) || current,
      usageId: "usageId" in event ? event.usageId : undefined,
      costUsd: costUsd ?? 0,
      estimatedCostUsd: estimated ? (costUsd ?? 0) : 0,
      inputTokens,
      cachedTokens: Math.min(cachedTokens, inputTokens),
      outputTokens,
      unpricedTokens: isPriced ? 0 : tokens,
    };
  });
}
