import { setImmediate as nextTurn } from "node:timers/promises";
import type { Mutex } from "async-mutex";
import Sqlite from "better-sqlite3";
import { LRUCache } from "lru-cache";
import type { Statement, Value } from "./statements";

type PendingWrite = { statements: Statement[] } & PromiseWithResolvers<boolean>;

const CONFLICT = new Error("A guard changed no row.");

/** Runs plain statements on a connection of their own. The writes of one turn of the event loop share a commit, and so a sync. */
export class SqliteStatements {
  private readonly db: Sqlite.Database;
  private readonly prepared: LRUCache<string, Sqlite.Statement>;
  private readonly writeTogether: (writes: PendingWrite[]) => void;
  private pending: PendingWrite[] = [];

  /** `mutex` is shared with everything else in this process that writes the file. */
  constructor(
    file: string,
    timeout: number,
    private readonly mutex: Mutex,
  ) {
    this.db = new Sqlite(file, { timeout });
    this.db.pragma("synchronous = FULL");
    this.prepared = new LRUCache({ max: 500, memoMethod: (sql) => this.db.prepare(sql) });
    const transaction = this.db.transaction((writes: PendingWrite[]) => {
      for (const { statements } of writes)
        for (const { sql, values, guards } of statements)
          if (this.prepared.memo(sql).run(values.map(bindable)).changes === 0 && guards) throw CONFLICT;
    });
    this.writeTogether = (writes) => transaction.immediate(writes);
  }

  execute(sql: string): void {
    this.db.exec(sql);
  }

  rows<Row>(sql: string, values: Value[]): Row[] {
    return this.prepared.memo(sql).all(values.map(bindable)) as Row[];
  }

  /** Resolves once they are on disk, or with false if a guard has failed. */
  write(statements: Statement[]): Promise<boolean> {
    const write = { statements, ...Promise.withResolvers<boolean>() };
    this.pending.push(write);
    if (this.pending.length === 1)
      void nextTurn().then(() => this.mutex.runExclusive(() => this.commit(this.pending.splice(0))));
    return write.promise;
  }

  close(): void {
    this.db.close();
  }

  private commit(writes: PendingWrite[]): void {
    try {
      this.writeTogether(writes);
      for (const { resolve } of writes) resolve(true);
    } catch (error) {
      // One write must not fail the others, so each is tried again by itself. Not when the database is locked, since
      // each try would block the process again.
      const isLocked = error instanceof Sqlite.SqliteError && error.code.startsWith("SQLITE_BUSY");
      if (writes.length > 1 && !isLocked) for (const write of writes) this.commit([write]);
      else if (error === CONFLICT) writes[0]?.resolve(false);
      else for (const { reject } of writes) reject(error);
    }
  }
}

const bindable = (value: Value) => (typeof value === "boolean" ? Number(value) : value);
