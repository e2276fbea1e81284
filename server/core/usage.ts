import type { Usage } from "./vocabulary";

export const hasSpentNothing = ({ inputTokens, outputTokens }: Usage): boolean => inputTokens + outputTokens === 0;

/** Usage as the dashboard shows it. The cost is null if that of any part is unknown. */
export type Spent = { costUsd: number | null; tokens: number; estimated: boolean };

export const spentIn = ({ costUsd, inputTokens, outputTokens, estimated = false }: Usage): Spent => ({
  costUsd,
  tokens: inputTokens + outputTokens,
  estimated,
});

export const addSpent = (a: Spent, b: Spent): Spent => ({
  costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
  tokens: a.tokens + b.tokens,
  estimated: a.estimated || b.estimated,
});

/** A total's cost is known only if that of every part is. A gateway can report one for a model that has no price. */
export function addUsage(total: Usage, usage: Usage): void {
  const soFar = total.costUsd ?? (hasSpentNothing(total) ? 0 : null);
  total.inputTokens += usage.inputTokens;
  total.outputTokens += usage.outputTokens;
  total.costUsd = soFar === null || usage.costUsd === null ? null : soFar + usage.costUsd;
  if (usage.estimated) total.estimated = true;
}

/** For usage whose cost may be unknown without making that of the total so. */
export function addUsageKeepingCost(total: Usage, usage: Usage): void {
  const known = total.costUsd;
  addUsage(total, usage);
  if (usage.costUsd === null) total.costUsd = known;
}
