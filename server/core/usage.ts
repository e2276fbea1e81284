import type { Usage } from "./vocabulary";

export const hasSpentNothing = ({ inputTokens, outputTokens }: Usage): boolean => inputTokens + outputTokens === 0;

/** A total's cost is known only if that of every part is. A gateway can report one for a model that has no price. */
export function addUsage(total: Usage, usage: Usage): void {
  const soFar = total.costUsd ?? (hasSpentNothing(total) ? 0 : null);
  total.inputTokens += usage.inputTokens;
  total.outputTokens += usage.outputTokens;
  total.costUsd = soFar === null || usage.costUsd === null ? null : soFar + usage.costUsd;
}

/** For usage whose cost may be unknown without making that of the total so. */
export function addUsageKeepingCost(total: Usage, usage: Usage): void {
  const known = total.costUsd;
  addUsage(total, usage);
  if (usage.costUsd === null) total.costUsd = known;
}
