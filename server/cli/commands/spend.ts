import { Option } from "commander";
import { connect } from "@/server/cli/connect";
import { command, positive } from "@/server/cli/input";
import { show, table, type Format } from "@/server/cli/output";
import { shownPath } from "@/server/core/plain-text";
import {
  cachedShareOf,
  Grouping,
  markedCost,
  totalOf,
  totalToday,
  totalsByDay,
  totalsByKey,
  type Spend,
  type SpendFigures,
} from "@/server/core/spend";
import { count, dollars } from "@/server/core/text";

type Flags = Format & { days: number; by: Grouping };

export const spend = command(
  "spend",
  "Show what runs have cost in the last days",
  `
The days are the server's, and end with today. Deleted runs still count.

Examples:
  tiller spend
  tiller spend --days 1 --by agent
  tiller spend --days 30 --by account --json`,
)
  .option("--days <number>", "how many", positive, 14)
  .addOption(new Option("--by <what>", "what each row is").choices(Grouping.options).default("model"))
  .action(async ({ days, by, ...format }: Flags) => {
    const spent = await connect().spend({ days, by: by === "day" ? undefined : by });
    show(format, spent, describeSpend(spent, by));
  });

function describeSpend(spent: Spend, by: Grouping): string {
  const days = totalsByDay(spent);
  const total = totalOf(days);
  const rows = [
    [by.toUpperCase(), "COST", "ESTIMATED", "INPUT", "CACHED", "OUTPUT"],
    ...(by === "day" ? days : totalsByKey(spent.items)).map((row) => [shownPath(row.label), ...cellsOf(row)]),
    [`In ${count(days.length, "day")}`, ...cellsOf(total)],
  ];
  const limit = spent.dailyLimitUsd === null ? "" : `, of a limit of ${dollars(spent.dailyLimitUsd)}`;
  return [
    table(rows),
    `\nToday: ${markedCost(totalToday(spent))}${limit}.`,
    total.unpricedTokens > 0 && `Not counted: ${count(total.unpricedTokens, "token")} of models that have no price.`,
  ]
    .filter(Boolean)
    .join("\n");
}

const cellsOf = (figures: SpendFigures): string[] => [
  figures.costUsd === 0 && figures.unpricedTokens > 0 ? "no price" : dollars(figures.costUsd),
  figures.estimatedCostUsd > 0 ? dollars(figures.estimatedCostUsd) : "-",
  figures.inputTokens.toLocaleString("en-US"),
  cachedShareOf(figures) ?? "-",
  figures.outputTokens.toLocaleString("en-US"),
];
