import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { openSqlite } from "@/server/store/sqlite";
import { ROOT } from "./process";

/** An empty SQLite database for the tests of one file, which is deleted after them. */
export function temporaryDatabase() {
  const folder = mkdtempSync(join(tmpdir(), "tiller-"));
  const database = openSqlite(folder, join(ROOT, "prisma/migrations/sqlite"));
  afterAll(() => database.close().then(() => rmSync(folder, { recursive: true })));
  return database;
}
