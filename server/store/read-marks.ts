import { endingToRead, type Backlog, type NewReadMarks } from "@/server/core/attention";
import type { TaskState } from "@/server/core/state";
import { BUILT_IN_OWNER, restrictedAccountOf, type Reader } from "@/server/core/team";
import type { Database } from "./database";
import { visibleToInSql } from "./filters";
import type { ReadMark as ReadMarkRow } from "./generated/sqlite/client";
import type { Statement } from "./statements";

/**
 * What a commit changes of who has yet to read a task. An ending becomes unread for each account that there is then, so
 * a list of unread tasks costs nothing for those that have been read, and a newcomer starts with none.
 */
export function unreadRows(before: TaskState | null, task: TaskState): Statement[] {
  if (task.archived && !before?.archived) {
    const sql =
      'UPDATE "ReadMark" SET "unreadSince" = NULL WHERE "taskId" IN (SELECT id FROM "Task" WHERE "rootId" = ?)';
    return [{ sql, values: [task.id] }];
  }
  const ending = endingToRead(task);
  if (!ending || (before?.outcome && before.phaseSince === task.phaseSince)) return [];
  // Without a WHERE, SQLite would take ON CONFLICT for the condition of a join.
  const sql = `INSERT INTO "ReadMark" (account, "taskId", "unreadSince")
    SELECT id, ?, CASE WHEN id = ? THEN NULL ELSE ? END
    FROM (SELECT id FROM "User" UNION SELECT '${BUILT_IN_OWNER.id}') AS accounts WHERE true
    ON CONFLICT ("taskId", account) DO UPDATE SET "unreadSince" = excluded."unreadSince"`;
  return [{ sql, values: [task.id, ending.knownTo ?? "", ending.at] }];
}

const MARK_READ = `INSERT INTO "ReadMark" (account, "taskId", step)
  SELECT ?, id, CAST(? AS INTEGER) FROM "Task" WHERE id = ? AND ("privateTo" IS NULL OR "privateTo" = COALESCE(?, "privateTo"))
  ON CONFLICT ("taskId", account) DO UPDATE SET
    step = CASE WHEN excluded.step > "ReadMark".step THEN excluded.step ELSE "ReadMark".step END,
    "unreadSince" = CASE WHEN "ReadMark"."unreadSince" <= ? THEN NULL ELSE "ReadMark"."unreadSince" END`;

/** Each backlog's tasks, and the column that orders them. Only the column that is compared with `=` has its index used. */
const BACKLOGS: Record<Backlog, { tasks: string; endedAt: string }> = {
  unread: {
    tasks: `"ReadMark" JOIN "Task" AS task ON task.id = "taskId"
      WHERE "ReadMark".account = ? AND "unreadSince" IS NOT NULL AND NOT task."openFailure"`,
    endedAt: '"unreadSince"',
  },
  unmerged: { tasks: '"Task" AS task WHERE unmerged = TRUE AND NOT "openFailure"', endedAt: '"updatedAt"' },
  failed: { tasks: '"Task" AS task WHERE "openFailure" = TRUE', endedAt: '"updatedAt"' },
};

/** How far each person has read each task, and what is left for them. */
export class ReadMarkTable {
  constructor(private readonly database: Database) {}

  /**
   * The run of each of the latest tasks in one of a person's backlogs. An open failure is in its own backlog alone, and a
   * task of an archived run is in none.
   */
  async backlogRunIds(reader: Reader, backlog: Backlog, take: number): Promise<string[]> {
    const visible = visibleToInSql(reader);
    const { tasks, endedAt } = BACKLOGS[backlog];
    const sql = `SELECT task."rootId" FROM ${tasks} AND NOT task.live AND ${visible.condition}
      AND NOT EXISTS (SELECT 1 FROM "Task" AS root WHERE root.id = task."rootId" AND root.archived)
      ORDER BY ${endedAt} DESC LIMIT ?`;
    const account = backlog === "unread" ? [reader.id] : [];
    const rows = await this.database.rows<{ rootId: string }>(sql, ...account, ...visible.values, take);
    return rows.map(({ rootId }) => rootId);
  }

  /** By the primary key. With a join to the runs, SQLite would go through every mark of the account. */
  ofTasks(account: string, taskIds: string[]): Promise<ReadMarkRow[]> {
    return this.database.db.readMark.findMany({ where: { account, taskId: { in: taskIds } } });
  }

  /** A mark for a task that does not exist, or that is hidden from the reader, is left out. */
  async save(reader: Reader, { marks, allBefore }: NewReadMarks): Promise<void> {
    // In one order, so that two requests at once cannot each wait for a row that the other has locked.
    const statements = marks
      .toSorted((a, b) => a.taskId.localeCompare(b.taskId))
      .map(({ taskId, step, endedAt }) => ({
        sql: MARK_READ,
        values: [reader.id, step, taskId, restrictedAccountOf(reader), endedAt ?? ""],
      }));
    await this.database.write(statements);
    if (!allBefore) return;
    const where = { account: reader.id, unreadSince: { lte: allBefore } };
    await this.database.db.readMark.updateMany({ where, data: { unreadSince: null } });
  }
}
