import { readFileSync } from "node:fs";
import { PrismaPg } from "@prisma/adapter-pg";
import { Client, Pool, type PoolConfig } from "pg";
import { errorText } from "@/server/core/refusal";
import { migrationsIn, TRANSACTION_OPTIONS, type Database, type Db, type TextIndex } from "./database";
import { PrismaClient } from "./generated/postgresql/client";

/** A frozen server loses its locks after this long, well before its tasks are taken over. */
const STALLED_MS = 8000;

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
  return new Pool({ ...connection(url), max, idle_in_transaction_session_timeout: STALLED_MS })
    .on("error", () => {})
    .on("connect", (client) => client.on("error", () => {}));
}

/** Runs work in one transaction, on a database that has every migration. One process migrates at a time. */
export async function whenMigrated<T>(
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

/** Opens a database that any number of servers share. */
export async function openPostgres(url: string, migrationsFolder: string): Promise<Database> {
  await whenMigrated(url, migrationsFolder, async () => {});
  // A decision reads while it holds its run's lock. With one pool, the holders could take every connection.
  const [reads, writes] = [openPool(url, 8), openPool(url, 8)];
  const [db, writer] = [reads, writes].map(
    (pool) =>
      new PrismaClient({ adapter: new PrismaPg(pool), transactionOptions: TRANSACTION_OPTIONS }) as unknown as Db,
  ) as [Db, Db];

  return {
    provider: "postgresql",
    db,
    text: textIndex(db),
    // A run's tasks depend on each other, so comparing the sequence numbers of only those that change is not enough.
    inRun: (rootId, decide, write) =>
      writer.$transaction(async (tx) => {
        await tx.$executeRaw`SELECT pg_advisory_xact_lock(${LOCKS.run}::int, hashtext(${rootId}))`;
        const decided = await decide();
        await write(tx, decided);
        return decided;
      }),
    async key(name, make) {
      const [row] = await db.$queryRaw<{ value: string }[]>`
        INSERT INTO "Key" VALUES (${name}, ${make()}) ON CONFLICT (name) DO UPDATE SET name = "Key".name RETURNING value`;
      return row?.value ?? "";
    },
    async close() {
      await Promise.all([db.$disconnect(), writer.$disconnect()]);
      await Promise.all([reads.end(), writes.end()]);
    },
  };
}

/** A vector holds 1 MB at most, and a word 2 KB. */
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
    add(tx, passages) {
      const vectors = passages.map(([, text]) =>
        wordsIn(text.slice(0, INDEXED_CHARACTERS))
          .map((word, index) => `${word}:${Math.min(index + 1, 16_383)}`)
          .join(" "),
      );
      return tx.$executeRaw`
        INSERT INTO "Words" SELECT id, words::tsvector
        FROM unnest(${passages.map(([id]) => id)}::int[], ${vectors}::text[]) AS passage(id, words)`;
    },
    forget: async () => {}, // Its rows go with their passages.
    async find(terms, take, account) {
      const query = terms
        .map((term) => wordsIn(term).join(" <-> "))
        .filter(Boolean)
        .map((phrase) => `(${phrase}:*)`)
        .join(" & ");
      const rows = await db.$queryRaw<{ id: number }[]>`
        SELECT id FROM "Words" WHERE words @@ ${query}::tsquery AND (${account}::text IS NULL OR NOT EXISTS (
          SELECT FROM "Passage" JOIN "Task" ON "Task".id = "taskId" WHERE "Passage".id = "Words".id AND "privateTo" <> ${account}
        )) ORDER BY id DESC LIMIT ${take}`;
      return rows.map(({ id }) => id);
    },
  };
}
