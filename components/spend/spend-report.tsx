import { useState } from "react";
import { useCan } from "@/components/data/me";
import { useSpend, USUAL_DAYS } from "@/components/data/spend";
import { ErrorNote, Notice, Skeleton } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";
import { Select } from "@/components/ui/select";
import {
  cachedShareOf,
  Grouping,
  markedCost,
  totalOf,
  totalsByDay,
  totalsByKey,
  totalToday,
  type Spend,
} from "@/server/core/spend";
import { dollars } from "@/server/core/text";
import { SpendChart } from "./spend-chart";
import { SpendTable } from "./spend-table";
import { dayName, todayAgainst } from "./words";

const PERIODS = [7, USUAL_DAYS, 30, 90];

const HEADINGS = { model: "Model", agent: "Agent", workspace: "Workspace", account: "Person", day: "Day" };

export function SpendReport() {
  const [period, setPeriod] = useState(USUAL_DAYS);
  const [grouping, setGrouping] = useState<Grouping>("model");
  const { data: spend, error } = useSpend(period, grouping === "day" ? "model" : grouping);
  if (!spend) return error ? <ErrorNote error={error} /> : <Skeleton label="Loading spend" />;

  const days = totalsByDay(spend);
  // While another grouping loads, the table keeps the heading of the rows that it has.
  const shown = grouping === "day" ? grouping : spend.by;
  const rows =
    shown === "day" ? days.map((day) => ({ ...day, label: dayName(day.key) })).toReversed() : totalsByKey(spend.items);
  return (
    <div className="flex flex-col gap-7">
      <ErrorNote error={error} />
      <Section
        title="By day"
        className="flex flex-col gap-5 p-4"
        action={
          <Select aria-label="Period" value={period} onChange={(event) => setPeriod(Number(event.target.value))}>
            {PERIODS.map((length) => (
              <option key={length} value={length}>
                Last {length} days
              </option>
            ))}
          </Select>
        }
      >
        <Totals spend={spend} />
        <SpendChart days={days} hasScale className="h-48" />
      </Section>
      <Section
        title="Breakdown"
        action={
          <Select
            aria-label="Group by"
            value={grouping}
            onChange={(event) => setGrouping(Grouping.parse(event.target.value))}
          >
            {Object.entries(HEADINGS).map(([value, heading]) => (
              <option key={value} value={value}>
                By {heading.toLowerCase()}
              </option>
            ))}
          </Select>
        }
      >
        {spend.items.length > 0 ? (
          <SpendTable heading={HEADINGS[shown]} rows={rows} />
        ) : (
          <Notice title="Nothing was spent in these days">Each request to a model is counted here.</Notice>
        )}
      </Section>
      <Notes hasLimit={spend.dailyLimitUsd !== null} />
    </div>
  );
}

function Totals({ spend }: { spend: Spend }) {
  const total = totalOf(spend.items);
  const figures = [
    [todayAgainst(spend), markedCost(totalToday(spend))],
    [`in ${spend.days.length} days`, markedCost(total)],
    ["of that is estimated", dollars(total.estimatedCostUsd)],
    ["of input was cached", cachedShareOf(total) ?? "–"],
  ];
  return (
    <div className="grid grid-cols-2 gap-4 @xl:grid-cols-4">
      {figures.map(([words, figure]) => (
        <p key={words} className="text-meta text-muted">
          <span className="block text-title font-semibold tracking-tight text-primary tabular-nums">{figure}</span>{" "}
          {words}
        </p>
      ))}
    </div>
  );
}

function Notes({ hasLimit }: { hasLimit: boolean }) {
  const isOwner = useCan("owner");
  return (
    <ul className="flex list-disc flex-col gap-1 pl-4 text-meta text-muted">
      <li>
        A model with no price is not counted in any cost, nor towards the daily limit. Give it one under{" "}
        <code>prices</code> in tiller.yaml.
      </li>
      <li>
        A provider bills an interrupted request without reporting its usage, so that is estimated. A figure that
        includes an estimate has a ~, and that part of a bar is striped.
      </li>
      {!isOwner && <li>Other people’s private runs are left out.</li>}
      {isOwner && !hasLimit && (
        <li>
          There is no daily limit. To hold all tasks at one, set <code>daily_cost_limit_usd</code> in tiller.yaml.
        </li>
      )}
    </ul>
  );
}
