import { z } from "zod";
import { dollars, marked } from "./text";

// What all runs have spent, day by day, as the API gives it.

export const Day = z.iso.date();
/** A date such as 2027-01-05, in the server's time zone. Two of them compare correctly as strings. */
export type Day = z.infer<typeof Day>;

export const SpendGroup = z.enum(["model", "agent", "account", "workspace"]);
export type SpendGroup = z.infer<typeof SpendGroup>;

/** What each row of a table of spend is. The totals of the days follow from any group's items. */
export const Grouping = z.enum([...SpendGroup.options, "day"]);
export type Grouping = z.infer<typeof Grouping>;

export const SpendQuery = z.object({
  days: z.coerce.number<number | string>().int().min(1).max(366).default(14).describe("How many, ending with today"),
  by: SpendGroup.default("model").describe("What each item's key is"),
});
export type SpendQuery = z.infer<typeof SpendQuery>;

export const SpendFigures = z.object({
  costUsd: z.number().describe("It leaves out the models that have no price"),
  estimatedCostUsd: z.number().describe("The part of the cost that is an estimate, since no provider reported it"),
  inputTokens: z.number(),
  cachedTokens: z.number().describe("The part of the input that was read from a provider's cache"),
  outputTokens: z.number(),
  unpricedTokens: z.number().describe("The input and output tokens whose cost is unknown"),
});
export type SpendFigures = z.infer<typeof SpendFigures>;

export const SpendItem = z.object({
  day: Day,
  key: z.string().describe("The model, the agent's name, the account's id or the workspace's path"),
  label: z.string().describe("The key as people know it, such as an account's name"),
  ...SpendFigures.shape,
});
export type SpendItem = z.infer<typeof SpendItem>;

export const Spend = z.object({
  items: z.array(SpendItem).describe("One for each day and key with any usage, oldest first"),
  days: z.array(Day).describe("Every day that was asked for. The last is today"),
  dailyLimitUsd: z.number().nullable().describe("Today's limit, with any raise. Only an owner is told it"),
});
export type Spend = z.infer<typeof Spend>;

export const FIGURE_NAMES = SpendFigures.keyof().options;

export function totalOf(parts: SpendFigures[]): SpendFigures {
  const sums = FIGURE_NAMES.map((name) => [name, parts.reduce((sum, part) => sum + part[name], 0)]);
  return Object.fromEntries(sums) as SpendFigures;
}

export type SpendRow = SpendFigures & { key: string; label: string };

/** The total of each key over all the days, the costliest first. */
export const totalsByKey = (items: SpendItem[]): SpendRow[] =>
  [...Map.groupBy(items, ({ key }) => key)]
    .map(([key, own]) => ({ key, label: own[0]?.label ?? key, ...totalOf(own) }))
    .toSorted((a, b) => b.costUsd - a.costUsd || b.inputTokens - a.inputTokens);

/** The total of each day, also of one with no usage. Its key is the day. */
export function totalsByDay({ items, days }: Spend): SpendRow[] {
  const byDay = Map.groupBy(items, ({ day }) => day);
  return days.map((day) => ({ key: day, label: day, ...totalOf(byDay.get(day) ?? []) }));
}

export const totalToday = ({ items, days }: Spend): SpendFigures =>
  totalOf(items.filter(({ day }) => day === days.at(-1)));

/** A cost that is shown without its estimated part beside it. */
export const markedCost = ({ costUsd, estimatedCostUsd }: SpendFigures): string =>
  marked(dollars(costUsd), estimatedCostUsd > 0);

/** As a percentage. Null if there was no input. */
export const cachedShareOf = ({ inputTokens, cachedTokens }: SpendFigures): string | null =>
  inputTokens > 0 ? `${Math.round((100 * cachedTokens) / inputTokens)}%` : null;

/** Takes the error of binary fractions out of a sum, so that ten steps of $0.10 reach a limit of $1. */
export const roundedUsd = (amount: number): number => Number(amount.toFixed(9));

/** The day of a time, or the one that is `daysBefore` earlier, in this process's time zone. */
export function dayOf(time: string | number, daysBefore = 0): Day {
  const date = new Date(time);
  return new Date(Date.UTC(date.getFullYear(), date.getMonth(), date.getDate() - daysBefore))
    .toISOString()
    .slice(0, 10);
}
