// Writes, for both databases, the SQL that takes the last commit's schema to the one in the working tree: `npm run migration -- NAME`.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import { SchemaEngine } from "@prisma/schema-engine-wasm";
import { PROVIDERS, SCHEMA, schemaFor } from "./schemas.js";

const name = process.argv[2];
if (!name) throw new Error("Name the migration: npm run migration -- NAME");

const current = readFileSync(SCHEMA, "utf8");
const committed = spawnSync("git", ["show", `HEAD:${SCHEMA}`], { encoding: "utf8" }).stdout;

for (const provider of PROVIDERS) {
  /** @type {(schema: string) => import("@prisma/schema-engine-wasm").DiffTarget} */
  const target = (schema) => ({
    tag: "schemaDatamodel",
    files: [{ path: SCHEMA, content: schemaFor(schema, provider) }],
  });
  const folder = `prisma/migrations/${provider}`;
  const earlier = readdirSync(folder).length;
  // Comparing two schemas uses no connection, but the engine asks for one, and takes its dialect from it.
  const memory = new PrismaBetterSqlite3({ url: ":memory:" });
  const adapter = bindMigrationAwareSqlAdapterFactory(
    provider === "sqlite" ? memory : Object.assign(memory, { provider: "postgres" }),
  );
  const engine = await SchemaEngine.new({ datamodels: [[SCHEMA, schemaFor(current, provider)]] }, () => {}, adapter);
  const { stdout } = await engine.diff({
    from: earlier === 0 ? { tag: "empty" } : target(committed),
    to: target(current),
    script: true,
    exitCode: null,
    filters: { externalTables: [], externalEnums: [] },
  });
  const file = `${folder}/${String(earlier + 1).padStart(4, "0")}_${name}.sql`;
  // Paths and times are compared by range, which needs the order of bytes whatever the database's locale.
  writeFileSync(file, (stdout ?? "").replaceAll(/" TEXT\b/g, provider === "sqlite" ? "$&" : '$& COLLATE "C"'));
  console.log(`Wrote ${file}`);
}
