// Writes the SQL that takes the last commit's schema to the one in the working tree: `npm run migration -- NAME`.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import { SchemaEngine } from "@prisma/schema-engine-wasm";

const SCHEMA = "prisma/schema.prisma";
const FOLDER = "prisma/migrations/sqlite";

const name = process.argv[2];
if (!name) throw new Error("Name the migration: npm run migration -- NAME");

/** @type {(content: string) => import("@prisma/schema-engine-wasm").DiffTarget} */
const target = (content) => ({ tag: "schemaDatamodel", files: [{ path: SCHEMA, content }] });
const earlier = readdirSync(FOLDER).length;
const current = readFileSync(SCHEMA, "utf8");
const adapter = bindMigrationAwareSqlAdapterFactory(new PrismaBetterSqlite3({ url: ":memory:" }));
const engine = await SchemaEngine.new({ datamodels: [[SCHEMA, current]] }, () => {}, adapter);
const { stdout } = await engine.diff({
  from:
    earlier === 0
      ? { tag: "empty" }
      : target(spawnSync("git", ["show", `HEAD:${SCHEMA}`], { encoding: "utf8" }).stdout),
  to: target(current),
  script: true,
  exitCode: null,
  filters: { externalTables: [], externalEnums: [] },
});
const file = `${FOLDER}/${String(earlier + 1).padStart(4, "0")}_${name}.sql`;
writeFileSync(file, stdout ?? "");
console.log(`Wrote ${file}`);
