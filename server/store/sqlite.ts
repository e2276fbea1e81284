import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import type { SqlDriverAdapter, Transaction } from "@prisma/driver-adapter-utils";
import { Mutex } from "async-mutex";
import Sqlite from "better-sqlite3";
import { errorText } from "@/server/core/refusal";
import { migrationsIn, TRANSACTION_OPTIONS, type Database } from "./database";
import { readOrCreate } from "./folder";
import { PrismaClient } from "./generated/sqlite/client";
import { SqliteStatements } from "./sqlite-statements";
import { textIndex } from "./sqlite-text";

export const DATABASE_FILE = "tiller.db";

/** SQLite would wait for a lock on the server's only thread, so it gives up almost at once, and callers retry. */
const BUSY_WAIT_MS = 2;

/** Opens the database in a data folder, creating and migrating it as needed. The caller has locked the folder. */
export function openSqlite(dataFolder: string, migrationsFolder: string): Database {
  const file = join(dataFolder, DATABASE_FILE);
  const migrations = migrationsIn(migrationsFolder);
  refuseIfNewer(file, migrations.length);
  migrate(file, migrations);
  const mutex = new Mutex();
  const rawSql = new SqliteStatements(file, BUSY_WAIT_MS, mutex);
  const stock = new PrismaBetterSqlite3({ url: file, timeout: BUSY_WAIT_MS });
  const connect = async (): Promise<SqlDriverAdapter> => {
    const connection = await stock.connect();
    await connection.executeScript("PRAGMA synchronous = FULL");
    return serialised(connection, mutex);
  };
  const db = new PrismaClient({
    adapter: { provider: stock.provider, adapterName: stock.adapterName, connect },
    transactionOptions: TRANSACTION_OPTIONS,
  });
  return {
    provider: "sqlite",
    db,
    text: textIndex(rawSql),
    rows: async (sql, ...values) => rawSql.rows(sql, values),
    write: (statements) => rawSql.write(statements),
    async inRun(_, decide) {
      const statements = await decide();
      return statements.length === 0 || rawSql.write(statements);
    },
    key: async (name, make) => readOrCreate(dataFolder, name, make),
    close: () => db.$disconnect().finally(() => rawSql.close()),
  };
}

const versionOf = (db: Sqlite.Database): number => Number(db.pragma("user_version", { simple: true }));

/** Only reads, since even opening a database for writing can change its file. */
function refuseIfNewer(file: string, known: number): void {
  if (!existsSync(file)) return;
  const db = new Sqlite(file, { readonly: true });
  try {
    if (versionOf(db) > known) throw new Error("It was written by a newer Tiller. Upgrade to open it.");
  } catch (cause) {
    throw new Error(`${file} cannot be opened, and is left as it is. ${errorText(cause)}`, { cause });
  } finally {
    db.close();
  }
}

function migrate(file: string, migrations: string[]): void {
  const db = new Sqlite(file);
  try {
    db.pragma("journal_mode = WAL");
    // Migrations rebuild tables, which would cascade to their child rows. Inside a transaction this switch does nothing.
    db.pragma("foreign_keys = OFF");
    const applied = versionOf(db);
    for (const [index, name] of migrations.entries()) {
      if (index < applied) continue;
      db.transaction(() => {
        db.exec(readFileSync(name, "utf8"));
        if (db.prepare("PRAGMA foreign_key_check").get())
          throw new Error(`Migration ${name} would break a reference in ${file}.`);
        db.pragma(`user_version = ${index + 1}`);
      })();
    }
  } finally {
    db.close();
  }
}

/**
 * The stock adapter has one connection and locks only transactions. A lone statement would join
 * whichever one is open, read its uncommitted rows, and vanish if it rolled back.
 */
function serialised(connection: SqlDriverAdapter, mutex: Mutex): SqlDriverAdapter {
  return {
    provider: connection.provider,
    adapterName: connection.adapterName,
    queryRaw: (query) => mutex.runExclusive(() => connection.queryRaw(query)),
    executeRaw: (query) => mutex.runExclusive(() => connection.executeRaw(query)),
    executeScript: (script) => mutex.runExclusive(() => connection.executeScript(script)),
    dispose: () => mutex.runExclusive(() => connection.dispose()),
    async startTransaction(level): Promise<Transaction> {
      const release = await mutex.acquire();
      try {
        const transaction = await connection.startTransaction(level);
        const commit = transaction.commit.bind(transaction);
        const rollback = transaction.rollback.bind(transaction);
        return Object.assign(transaction, {
          commit: () => commit().finally(release),
          rollback: () => rollback().finally(release),
        });
      } catch (error) {
        release();
        throw error;
      }
    },
  };
}
