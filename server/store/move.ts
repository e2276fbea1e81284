import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import type { Client } from "pg";
import { KEY_NAMES } from "./database";
import { lockFolder } from "./folder";
import { Prisma } from "./generated/sqlite/client";
import { withMigratedDatabase } from "./postgres";
import { DATABASE_FILE, openSqlite } from "./sqlite";
import { tableOf } from "./statements";

const BATCH_CHARACTERS = 4_000_000;

/** In the schema's order, which has each table after those that it refers to. The search index is built afresh. */
const TABLES = Object.values(Prisma.ModelName)
  .filter((name) => name !== "Passage")
  .map(tableOf);

/** Copies a data folder's SQLite database into an empty PostgreSQL one, all or nothing. It gives the rows of each table. */
export async function moveToPostgres(folder: string, url: string, migrations: string): Promise<Record<string, number>> {
  const file = join(folder, DATABASE_FILE);
  if (!existsSync(file)) throw new Error(`There is no database at ${file}. Name its folder with --data.`);
  const unlock = lockFolder(folder);
  try {
    await openSqlite(folder, join(migrations, "sqlite")).close();
    return await withMigratedDatabase(url, join(migrations, "postgresql"), async (client) => {
      await refuseUnlessEmpty(client);
      const source = new Sqlite(file, { readonly: true });
      const copied: Record<string, number> = {};
      try {
        for (const table of TABLES) copied[table] = await copy(source, client, table);
      } finally {
        source.close();
      }
      await client.query('UPDATE "Task" SET indexed = 0, unindexed = true');
      for (const name of KEY_NAMES.filter((key) => existsSync(join(folder, key)))) {
        const value = readFileSync(join(folder, name), "utf8");
        await client.query('INSERT INTO "Key" VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2', [
          name,
          value,
        ]);
      }
      return copied;
    });
  } finally {
    unlock();
  }
}

/** A server that has only been started there leaves nothing but its sign-in links. */
async function refuseUnlessEmpty(client: Client): Promise<void> {
  for (const table of TABLES.filter((name) => name !== "Verification")) {
    if ((await client.query(`SELECT FROM "${table}" LIMIT 1`)).rowCount)
      throw new Error(`The PostgreSQL database already has data, in ${table}. Use an empty one. Nothing was copied.`);
  }
}

/** A column's name and value, with bytes in the form that PostgreSQL reads from JSON. */
const withBytesAsHex = ([name, value]: [string, unknown]) => [
  name,
  Buffer.isBuffer(value) ? `\\x${value.toString("hex")}` : value,
];

async function copy(source: Sqlite.Database, client: Client, table: string): Promise<number> {
  let batch = [] as string[];
  let size = 0;
  let copied = 0;
  async function flush(): Promise<void> {
    const insert = `INSERT INTO "${table}" SELECT * FROM json_populate_recordset(NULL::"${table}", $1)`;
    copied += (await client.query(insert, [`[${batch.join()}]`])).rowCount ?? 0;
    batch = [];
    size = 0;
  }
  for (const row of source.prepare(`SELECT * FROM "${table}"`).iterate()) {
    const json = JSON.stringify(Object.fromEntries(Object.entries(row as object).map(withBytesAsHex)));
    batch.push(json);
    size += json.length;
    if (size > BATCH_CHARACTERS) await flush();
  }
  await flush();
  if (copied !== source.prepare(`SELECT count(*) FROM "${table}"`).pluck().get())
    throw new Error(`Not every row of ${table} arrived. Nothing was copied.`);

  const { rows } = await client.query<{ name: string }>(
    "SELECT attname AS name FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND pg_get_serial_sequence($1::regclass::text, attname) IS NOT NULL",
    [`"${table}"`],
  );
  for (const { name } of rows)
    await client.query(
      `SELECT setval(pg_get_serial_sequence('"${table}"', '${name}'), max("${name}")) FROM "${table}"`,
    );
  return copied;
}
