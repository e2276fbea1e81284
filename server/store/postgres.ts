import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import { PrismaPg } from "@prisma/adapter-pg";
import { LRUCache } from "lru-cache";
import { Client, Pool, type PoolConfig } from "pg";
import { errorText } from "@/server/core/refusal";
import { migrationsIn, TRANSACTION_OPTIONS, type Database, type Db, type TextIndex } from "./database";
import { PrismaClient } from "./generated/postgresql/client";
import type { Statement, Value } from "./statements";

/** A frozen server loses its locks after this long, well before its tasks are taken over. */
const IDLE_TRANSACTION_MS = 8000;

/** A connection that stops answering is given up after this long, and not when TCP notices. */
const QUERY_TIMEOUT_MS = 60_000;

/** Tiller's advisory locks, apart from any other program's. */
const LOCKS = { migration: 47_470, run: 47_471 };

const connection = (url: string): PoolConfig => ({
  connectionString: url,
  application_name: "tiller",
  connectionTimeoutMillis: 10_000,
  keepAlive: true,
});

/** A lost connection fails the statement that is using it, and must not end the process. */
export function openPool(url: string, max: number): Pool {
  return new Pool({
    ...connection(url),
    max,
    query_timeout: QUERY_TIMEOUT_MS,
    idle_in_transaction_session_timeout: IDLE_TRANSACTION_MS,
  })
    .on("error", () => {})
    .on("connect", (client) => client.on("error", () => {}));
}

/** Runs work in one transaction, on a database that has every migration. One process migrates at a time. */
export async function withMigratedDatabase<T>(
  url: string,
  migrationsFolder: string,
  work: (client: Client) => Promise<T>,
): Promise<T> {
  const client = new Client(connection(url)).on("error", () => {});
  await client.connect().catch((cause: unknown) => {
    const why = errorText(cause instanceof AggregateError ? cause.errors[0] : cause);
    throw new Error(`Cannot connect to the database in TILLER_DATABASE_URL: ${why}.`, { cause });
  });
  try {
    await client.query(`BEGIN; SELECT pg_advisory_xact_lock(${LOCKS.migration}, 0)`);
    const { rows: encodings } = await client.query<{ server_encoding: string }>("SHOW server_encoding");
    if (encodings[0]?.server_encoding !== "UTF8") throw new Error("The database must have the encoding UTF8.");
    await client.query('CREATE TABLE IF NOT EXISTS "Migration" (number INTEGER PRIMARY KEY)');
    const applied = (await client.query('SELECT FROM "Migration"')).rowCount ?? 0;
    const migrations = migrationsIn(migrationsFolder);
    if (applied > migrations.length) throw new Error("The database was written by a newer Tiller. Upgrade to open it.");
    for (const [index, file] of [...migrations.entries()].slice(applied)) {
      await client.query(readFileSync(file, "utf8"));
      await client.query('INSERT INTO "Migration" VALUES ($1)', [index + 1]);
    }
    const result = await work(client);
    await client.query("COMMIT");
    return result;
  } finally {
    await client.end();
  }
}

const named = new LRUCache<string, { name: string; text: string }>({
  max: 500,
  memoMethod(sql) {
    let number = 0;
    return { name: hash("sha1", sql), text: sql.replaceAll("?", () => `$${(number += 1)}`) };
  },
});

/** Named, so that each connection plans it once. */
const prepared = (sql: string) => ({ ...named.memo(sql) });

/** Opens a database that any number of servers share. */
export async function openPostgres(url: string, migrationsFolder: string): Promise<Database> {
  await withMigratedDatabase(url, migrationsFolder, async () => {});
  // A transaction makes reads while it has its run's lock. With one pool, such transactions could take every connection
  // and deadlock.
  const reads = openPool(url, 8);
  const writes = openPool(url, 8);
  const db = new PrismaClient({
    adapter: new PrismaPg(reads),
    transactionOptions: TRANSACTION_OPTIONS,
  }) as unknown as Db;

  async function transact(begin: string, decide: () => Promise<Statement[]>): Promise<boolean> {
    const client = await writes.connect();
    let ended = false;
    try {
      await client.query(begin);
      let guardsPassed = true;
      for (const { sql, values, guards } of await decide()) {
        const { rowCount } = await client.query(prepared(sql), values);
        guardsPassed = rowCount !== 0 || !guards;
        if (!guardsPassed) break;
      }
      await client.query(guardsPassed ? "COMMIT" : "ROLLBACK");
      ended = true;
      return guardsPassed;
    } finally {
      // A connection that cannot even roll back is thrown away.
      const isBroken =
        !ended &&
        (await client.query("ROLLBACK").then(
          () => false,
          () => true,
        ));
      client.release(isBroken);
    }
  }

  return {
    provider: "postgresql",
    db,
    text: textIndex(db),
    rows: async <Row>(sql: string, ...values: Value[]) => (await reads.query(prepared(sql), values)).rows as Row[],
    write: (statements) => transact("BEGIN", async () => statements),
    // A run's tasks depend on each other, so comparing the sequence numbers of only those that change is not enough.
    inRun: (rootId, decide) =>
      transact(`BEGIN; SELECT pg_advisory_xact_lock(${LOCKS.run}, ${crc32(rootId) >>> 1})`, decide),
    async key(name, make) {
      const [row] = await db.$queryRaw<{ value: string }[]>`
        INSERT INTO "Key" VALUES (${name}, ${make()}) ON CONFLICT (name) DO UPDATE SET name = "Key".name RETURNING value`;
      return row?.value ?? "";
    },
    async close() {
      await db.$disconnect();
      await Promise.all([reads.end(), writes.end()]);
    },
  };
}

/** A tsvector is limited to 1 MB, and a word in it to 2 KB. */
const INDEXED_CHARACTERS = 150_000;

/** Words as SQLite finds them. PostgreSQL's own parser would keep a path or an address whole. */
const wordsIn = (text: string): string[] =>
  text
    .normalize("NFD")
    .replaceAll(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]{1,200}/gu) ?? [];

function textIndex(db: Db): TextIndex {
  return {
    add(taskId, passages) {
      const vectorOf = (text: string) =>
        wordsIn(text.slice(0, INDEXED_CHARACTERS))
          .map((word, index) => `${word}:${Math.min(index + 1, 16_383)}`)
          .join(" ");
      const sql = `
        WITH given AS (SELECT * FROM json_to_recordset(?) AS passage(seq int, words text)),
        made AS (INSERT INTO "Passage" ("taskId", seq) SELECT ?, seq FROM given RETURNING id, seq)
        INSERT INTO "Words" SELECT id, words::tsvector FROM made JOIN given USING (seq)`;
      return [
        { sql, values: [JSON.stringify(passages.map(({ seq, text }) => ({ seq, words: vectorOf(text) }))), taskId] },
      ];
    },
    forget: async () => {}, // Its rows go with their passages.
    async find(terms, take, before, account) {
      const query = terms
        .map((term) => wordsIn(term).join(" <-> "))
        .filter(Boolean)
        .map((phrase) => `(${phrase}:*)`)
        .join(" & ");
      const rows = await db.$queryRaw<{ id: number }[]>`
        SELECT id FROM "Words" WHERE words @@ ${query}::tsquery AND id < ${before} AND (${account}::text IS NULL OR NOT EXISTS (
          SELECT FROM "Passage" JOIN "Task" ON "Task".id = "taskId" WHERE "Passage".id = "Words".id AND "privateTo" <> ${account}
        )) ORDER BY id DESC LIMIT ${take}`;
      return rows.map(({ id }) => id);
    },
  };
}
