// Saves an installation as text that names no place and no moment, and restores it into any rig at any time.
import { isUtf8 } from "node:buffer";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import Sqlite from "better-sqlite3";
import { execa } from "execa";
import { postgresProgram, query } from "@/test/support/postgres";
import { ROOT } from "@/test/support/process";
import type { Rig } from "@/test/support/rig";

/** The files of the rig's folder, by path. One that is not text, such as a git object, is in base64. */
export type Files = Record<string, string | { base64: string }>;

const DATABASE_FILE = ".tiller/tiller.db";

/** The database, which is dumped instead, what a server makes again at its start, and the fixture's own tools. */
const NOT_SAVED = /^(\.tiller\/(tiller\.db.*|lock.*|push-keys|server\.json)|bin\/.*)$/;

/** A date and a time to the second, as ISO 8601 or PostgreSQL writes them. */
const TIME = /(\d{4}-\d\d-\d\d)([T ])(\d\d:\d\d:\d\d)/g;

/** What differs from one rig to the next, by the name of its placeholder. */
async function placesOf(rig: Rig): Promise<[placeholder: string, place: string][]> {
  return [
    ["{{folder}}", rig.folder],
    ["{{node}}", process.execPath],
    ["{{tests}}", join(ROOT, "test")],
    ["{{model}}", (await rig.model.server).url],
    ["{{lab}}", (await rig.lab.server).url],
  ];
}

/** Replaces this rig's paths and addresses with placeholders, and a long run of dots with its length. */
export async function toPortable(rig: Rig, text: string): Promise<string> {
  for (const [placeholder, place] of await placesOf(rig)) text = text.replaceAll(place, placeholder);
  return text.replaceAll(/\.{1000,}/g, ({ length }) => `{{${length} dots}}`);
}

/** The reverse of `toPortable`. It also moves every time forward, so that no session, link or deadline ages. */
export async function fromPortable(rig: Rig, text: string, shiftSeconds = 0): Promise<string> {
  for (const [placeholder, place] of await placesOf(rig)) text = text.replaceAll(placeholder, place);
  return text
    .replaceAll(/\{\{(\d+) dots\}\}/g, (_, length: string) => ".".repeat(Number(length)))
    .replaceAll(TIME, (_, date: string, separator: string, time: string) => {
      const shifted = new Date(Date.parse(`${date}T${time}Z`) + shiftSeconds * 1000);
      return shifted.toISOString().slice(0, 19).replace("T", separator);
    });
}

export function readFiles({ folder }: Rig): Files {
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((path) => !NOT_SAVED.test(path));
  return Object.fromEntries(
    paths.toSorted().map((path) => {
      const bytes = readFileSync(join(folder, path));
      return [path, isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString("base64") }];
    }),
  );
}

export function writeFiles(rig: Rig, files: Files): void {
  for (const [path, content] of Object.entries(files))
    rig.write(path, typeof content === "string" ? content : Buffer.from(content.base64, "base64"));
}

/** The SQL that makes the rig's database again, from the database's own dump program. */
export async function dumpDatabase(rig: Rig): Promise<string> {
  const url = rig.server.env.TILLER_DATABASE_URL;
  if (!url) {
    const versionAsSql = "SELECT 'PRAGMA user_version = ' || user_version || ';' FROM pragma_user_version";
    return (await execa("sqlite3", [join(rig.folder, DATABASE_FILE), ".dump", versionAsSql])).stdout;
  }
  // The rows of that table describe the machine that the server ran on.
  const flags = ["--inserts", "--no-owner", "--no-privileges", "--exclude-table-data=pgboss.instance"];
  const { stdout } = await execa(postgresProgram("pg_dump"), [...flags, url], { env: { PGTZ: "UTC" } });
  // Left out: comments, psql's own commands, settings that an older server lacks, and the key pair of Web Push.
  return stdout.replaceAll(/^(--.*|\\.*|SET \w+_timeout .*|INSERT INTO public."Key" VALUES \('push-keys'.*|)\n/gm, "");
}

export async function loadDatabase(rig: Rig, sql: string): Promise<void> {
  const url = rig.server.env.TILLER_DATABASE_URL;
  if (url) return void (await query(url, sql));
  mkdirSync(join(rig.folder, ".tiller"), { recursive: true });
  // A dump makes the full-text table by writing to the schema table, which is otherwise refused.
  new Sqlite(join(rig.folder, DATABASE_FILE)).unsafeMode().exec(sql).close();
}
