import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Mutex } from "async-mutex";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { SqliteStatements } from "./sqlite-statements";

test("writes that share a commit wait for another program's lock once, since the wait blocks the server", async () => {
  const folder = mkdtempSync(join(tmpdir(), "tiller-test-"));
  const file = join(folder, "test.db");
  const other = new Sqlite(file).exec("PRAGMA journal_mode = WAL; CREATE TABLE Item (value); BEGIN IMMEDIATE");
  const statements = new SqliteStatements(file, 10, new Mutex());
  onTestFinished(() => (statements.close(), other.close(), rmSync(folder, { recursive: true })));

  const write = (value: number) => statements.write([{ sql: "INSERT INTO Item VALUES (?)", values: [value] }]);
  const errors = await Promise.all([1, 2, 3].map((value) => write(value).catch((error: unknown) => error)));
  expect([...new Set(errors)]).toMatchObject([{ code: "SQLITE_BUSY" }]);
});
