import { join } from "node:path";
import Database from "better-sqlite3";
import type { Rig } from "@/test/support/rig";

const TABLES = { Task: "id", Event: "taskId", Message: "taskId", Question: "taskId", ReadMark: "taskId" };

/** Adds copies of a root task to a stopped server's database, each with an id of its own. They are as unread as it is, and the server indexes them itself. */
export function cloneTask(rig: Rig, id: string, copies: number, prefix: string): void {
  const db = new Database(join(rig.folder, ".tiller/tiller.db"));
  db.exec("PRAGMA synchronous = OFF; PRAGMA cache_size = -500000");
  for (const [table, key] of Object.entries(TABLES)) {
    const columns = (db.pragma(`table_info(${table})`) as { name: string; type: string }[]).filter(
      ({ name }) => name !== "position",
    );
    // Each copy ended a minute before the next.
    const special: Record<string, string> = {
      indexed: "0",
      unindexed: "1",
      period: "period - 6 * (@copies - n)",
      updatedAt: `strftime('%Y-%m-%dT%H:%M:%fZ', updatedAt, (n - @copies) || ' minutes')`,
    };
    const values = columns.map(
      ({ name, type }) =>
        special[name] ?? (type === "TEXT" ? `replace("${name}", @id, printf('%s%06d', @prefix, n))` : `"${name}"`),
    );
    db.prepare(
      `WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < @copies)
       INSERT INTO ${table} (${columns.map(({ name }) => `"${name}"`).join()})
       SELECT ${values.join()} FROM copy CROSS JOIN (SELECT * FROM ${table} WHERE ${key} = @id LIMIT -1)`,
    ).run({ id, copies, prefix });
  }
  db.close();
}
