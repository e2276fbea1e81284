import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import writeFileAtomic from "write-file-atomic";

export function makeDataFolder(path: string): string {
  const made = mkdirSync(path, { recursive: true, mode: 0o700 });
  if (made) writeFileSync(join(path, ".gitignore"), "/*\n");
  return realpathSync.native(path);
}

/** The text of a private file in the data folder, which is made on first use. */
export function readOrCreate(folder: string, name: string, make: () => string): string {
  const file = join(folder, name);
  if (!existsSync(file)) writeFileAtomic.sync(file, make(), { mode: 0o600 });
  return readFileSync(file, "utf8");
}

/** Names this data folder among the servers of one database. Checkouts are in it, so tasks are tied to it. */
export const hostNameIn = (folder: string): string =>
  readOrCreate(folder, "host", () => `${hostname().slice(0, 40)}-${randomBytes(3).toString("hex")}`).trim();

/**
 * Locks the data folder against other servers, and returns a function that unlocks it. It uses SQLite's file lock,
 * which the system releases however the process ends.
 */
export function lockFolder(folder: string): () => void {
  const lock = new Sqlite(join(folder, "lock"), { timeout: 2000 });
  try {
    lock.exec("BEGIN EXCLUSIVE");
    return () => void lock.close();
  } catch (cause) {
    lock.close();
    throw new Error(
      `Another Tiller is using the data folder ${folder}. Stop it, or give this one its own with --data.`,
      { cause },
    );
  }
}
