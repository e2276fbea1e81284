import { rootOf, type TaskState } from "@/server/core/state";
import { restrictedAccountOf, type Reader } from "@/server/core/team";
import type { Instant } from "@/server/core/time";
import type { Prisma } from "./generated/sqlite/client";
import { pathOf, periodOf } from "./rows";

// The conditions that several queries share.

/** As a range, which the index serves. LIKE would read every row, ignore case and take `_` for a wildcard. */
export const startingWith = (prefix?: string) => (prefix ? { gte: prefix, lt: `${prefix}\uFFFF` } : undefined);

/** Matches by range, because a pattern would treat `_` as a wildcard and ignore case. `0` follows `/`. */
export function below(task: TaskState): Prisma.TaskWhereInput {
  const prefix = pathOf([...task.ancestors, task.id]);
  return { rootId: rootOf(task), path: { gte: prefix, lt: `${prefix.slice(0, -1)}0` } };
}

export const changedFrom = (time: Instant) => ({ period: { gte: periodOf(time) }, updatedAt: { gte: time } });

export function visibleTo(reader: Reader): { OR: { privateTo: string | null }[] } | undefined {
  const account = restrictedAccountOf(reader);
  return account === null ? undefined : { OR: [{ privateTo: null }, { privateTo: account }] };
}

/** As `visibleTo`, for a query that is written in SQL. */
export function visibleToInSql(reader: Reader): { condition: string; values: string[] } {
  const account = restrictedAccountOf(reader);
  if (account === null) return { condition: "TRUE", values: [] };
  return { condition: '("privateTo" IS NULL OR "privateTo" = ?)', values: [account] };
}
