import { hash } from "node:crypto";
import { crc32 } from "node:zlib";
import { chargesIn, type Charge } from "@/server/core/charges";
import { FIGURE_NAMES, roundedUsd, totalOf, type Day, type SpendGroup, type SpendItem } from "@/server/core/spend";
import { rootOf, type TaskState } from "@/server/core/state";
import { BUILT_IN_OWNER, privateTo, type Reader } from "@/server/core/team";
import type { Database } from "./database";
import { visibleTo } from "./filters";
import { toEvent, toState } from "./formats";
import { plain } from "./rows";
import { guarding, insert, type Statement } from "./statements";

/** Runs that spend alike are spread over this many rows, so that their commits seldom wait for one row's lock. */
const SHARDS = 16;

const BACKLOG_BATCH = 200;

const ADD_TO_ROW = `ON CONFLICT (day, id) DO UPDATE SET ${FIGURE_NAMES.map(
  (name) => `"${name}" = "Spend"."${name}" + excluded."${name}"`,
).join(", ")}`;

type Charged = { task: TaskState; charges: Charge[] };

/** The statements that add charges to the record of spend. */
export const spendRows = (charged: Charged[]): Statement[] => [...charged.flatMap(countedRows), ...totalRows(charged)];

function countedRows({ charges }: Charged): Statement[] {
  return charges.flatMap(({ usageId }) => {
    if (usageId === undefined) return [];
    const { sql, values } = insert("CountedUsage", { id: usageId });
    return { sql: `${sql} ON CONFLICT DO NOTHING`, values };
  });
}

function totalRows(charged: Charged[]): Statement[] {
  const rows = charged.flatMap(({ task, charges }) =>
    charges.map(({ day, model, usageId: _usageId, ...figures }) => {
      const keys = {
        model: plain(model),
        agent: plain(task.agent),
        account: task.account ?? BUILT_IN_OWNER.id,
        workspace: plain(task.workspace),
        privateTo: privateTo(task),
      };
      const id = hash("sha1", JSON.stringify([keys, crc32(rootOf(task)) % SHARDS]), "base64url");
      return { day, id, ...keys, ...figures };
    }),
  );
  // Every commit locks its rows in the same order, so two cannot deadlock.
  return [...Map.groupBy(rows, ({ day, id }) => day + id)]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([, alike]) => {
      if (!alike[0]) return [];
      const { sql, values } = insert("Spend", { ...alike[0], ...totalOf(alike) });
      return { sql: `${sql} ${ADD_TO_ROW}`, values };
    });
}

export function raiseRow(raise: { day: Day; limitUsd: number }): Statement {
  const { sql, values } = insert("RaisedLimit", raise);
  return { sql: `${sql} ON CONFLICT (day) DO UPDATE SET "limitUsd" = excluded."limitUsd"`, values };
}

/** The record of spend, which no deletion of a run changes. */
export class SpendTable {
  constructor(private readonly database: Database) {}

  /** What all runs together have cost on a day, and what an owner has raised that day's limit to. */
  async on(day: Day): Promise<{ costUsd: number; estimatedCostUsd: number; raisedToUsd: number | null }> {
    const [row] = await this.database.rows<Record<"cost" | "estimated" | "raised", number | null>>(
      'SELECT sum("costUsd") AS cost, sum("estimatedCostUsd") AS estimated, (SELECT "limitUsd" FROM "RaisedLimit" WHERE day = ?) AS raised FROM "Spend" WHERE day = ?',
      day,
      day,
    );
    return { costUsd: row?.cost ?? 0, estimatedCostUsd: row?.estimated ?? 0, raisedToUsd: row?.raised ?? null };
  }

  /** Whether any task has reported the usage, a deleted task included. */
  async hasCounted(usageId: string): Promise<boolean> {
    return (await this.database.db.countedUsage.count({ where: { id: usageId } })) > 0;
  }

  /** The live tasks that the daily limit holds, in the order made. */
  async heldTasks(): Promise<TaskState[]> {
    const rows = await this.database.db.task.findMany({
      where: { heldForToday: true },
      select: { state: true, version: true },
      orderBy: { position: "asc" },
    });
    return rows.map(toState);
  }

  /** It leaves out the private runs that the reader may not see. */
  async items(reader: Reader, by: SpendGroup, first: Day, last: Day): Promise<SpendItem[]> {
    const groups = await this.database.db.spend.groupBy({
      by: ["day", by],
      where: { ...visibleTo(reader), day: { gte: first, lte: last } },
      _sum: {
        costUsd: true,
        estimatedCostUsd: true,
        inputTokens: true,
        cachedTokens: true,
        outputTokens: true,
        unpricedTokens: true,
      },
    });
    const labelOf = by === "account" ? await this.accountNames() : (key: string) => key || "Not known";
    return groups
      .map(({ day, [by]: key, _sum }) => {
        const figures = Object.fromEntries(FIGURE_NAMES.map((name) => [name, roundedUsd(_sum[name] ?? 0)]));
        return { day, key, label: labelOf(key), ...figures } as SpendItem;
      })
      .toSorted((a, b) => a.day.localeCompare(b.day) || a.key.localeCompare(b.key));
  }

  /** Adds the usage that was stored before there was a record. Each task is counted once, whichever server does it. */
  async countBacklog(): Promise<void> {
    while (true) {
      // CROSS JOIN has SQLite start from the backlog, which is empty at every start but one.
      const tasks = await this.database.rows<{ id: string; upTo: number; state: string; version: number }>(
        `SELECT id, "upTo", state, version FROM "SpendBacklog" CROSS JOIN "Task" WHERE id = "taskId" ORDER BY "taskId" LIMIT ${BACKLOG_BATCH}`,
      );
      if (tasks.length === 0) return;
      const charged = [];
      for (const row of tasks) {
        const task = toState(row);
        charged.push({ task, charges: chargesIn(task, await this.eventsAboutSpend(row.id, row.upTo)) });
      }
      const taken = tasks.map(({ id }) =>
        guarding({ sql: 'DELETE FROM "SpendBacklog" WHERE "taskId" = ?', values: [id] }),
      );
      await this.database.write([...taken, ...spendRows(charged)]);
    }
  }

  /** The events that have usage or name a model. Matching their text saves parsing the rest of a log. */
  private async eventsAboutSpend(taskId: string, upTo: number) {
    const rows = await this.database.rows<{ data: string; version: number }>(
      `SELECT data, version FROM "Event" WHERE "taskId" = ? AND seq <= ? AND (data LIKE '%"usage":%' OR data LIKE '%"model":%') ORDER BY seq`,
      taskId,
      upTo,
    );
    return rows.map(toEvent);
  }

  private async accountNames(): Promise<(id: string) => string> {
    const people = await this.database.db.user.findMany({ select: { id: true, name: true } });
    const names = new Map([BUILT_IN_OWNER, ...people].map(({ id, name }) => [id, name]));
    return (id) => names.get(id) ?? "A removed account";
  }
}
