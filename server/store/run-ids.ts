import type { RunMark } from "@/server/core/inputs";
import type { Reader } from "@/server/core/team";
import type { Instant } from "@/server/core/time";
import type { Database, Db } from "./database";
import { visibleTo, visibleToInSql } from "./filters";
import { periodOf } from "./rows";

/** The queries that list runs. A run's id is that of its root. */
export class RunIds {
  private readonly db: Db;

  constructor(private readonly database: Database) {
    this.db = database.db;
  }

  async live(reader: Reader): Promise<string[]> {
    const runs = await this.db.task.groupBy({ by: ["rootId"], where: { ...visibleTo(reader), live: true } });
    return runs.map((run) => run.rootId);
  }

  /** The runs whose roots finished last, newest first. */
  async finished(reader: Reader, take: number, archived: boolean): Promise<string[]> {
    const orderBy = [{ period: "desc" }, { updatedAt: "desc" }, { id: "desc" }] as const;
    const roots = await this.db.task.findMany({
      where: { ...visibleTo(reader), path: "", live: false, archived },
      select: { id: true },
      orderBy: [...orderBy],
      take,
    });
    return roots.map((root) => root.id);
  }

  /** As `finished`, for the runs outside the archive that have such a task. */
  async finishedHaving(reader: Reader, take: number, mark: RunMark): Promise<string[]> {
    const visible = visibleToInSql(reader);
    const sql = `
      SELECT id FROM "Task"
      WHERE id IN (SELECT "rootId" FROM "Task" WHERE ${mark === "failed" ? "status = 'failed'" : "unmerged = TRUE"})
        AND NOT live AND NOT archived AND ${visible.condition}
      ORDER BY "updatedAt" DESC, id DESC LIMIT ?`;
    const roots = await this.database.rows<{ id: string }>(sql, ...visible.values, take);
    return roots.map((root) => root.id);
  }

  /** The runs that had ended by a time, and are not archived. */
  async endedBy(time: Instant): Promise<string[]> {
    const roots = await this.db.task.findMany({
      where: { path: "", live: false, archived: false, period: { lte: periodOf(time) }, updatedAt: { lt: time } },
      select: { id: true },
    });
    return roots.map((root) => root.id);
  }
}
