import { randomBytes } from "node:crypto";
import { chownSync, globSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { Client } from "pg";
import which from "which";
import { listen } from "./http";

/** Set while the tests' servers are to use PostgreSQL. */
export const TEST_POSTGRES = process.env.TEST_POSTGRES;

export async function query<Row extends object>(url: string, sql: string, values?: unknown[]): Promise<Row[]> {
  const client = new Client(url);
  await client.connect();
  return (await client.query<Row>(sql, values).finally(() => client.end())).rows;
}

/** Gives the address of a new database, which sorts text as people do, like most in real use. */
export async function newDatabase(url: string): Promise<string> {
  const name = `test_${randomBytes(6).toString("hex")}`;
  await query(url, `CREATE DATABASE ${name} TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-u-ka-shifted'`);
  return new URL(name, url).href;
}

/** The path of one of PostgreSQL's programs. Debian keeps them off the PATH. */
export function postgresProgram(name: string): string {
  const initdb = which.sync("initdb", { nothrow: true }) ?? globSync("/usr/lib/postgresql/*/bin/initdb").at(-1);
  return initdb ? join(dirname(realpathSync(initdb)), name) : name;
}

/** A real PostgreSQL in a scratch folder, on loopback. */
export class Postgres {
  url = "";
  private readonly folder = mkdtempSync(join(tmpdir(), "tiller-postgres-"));
  /** It refuses to run as root. */
  private readonly user = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;

  async open(): Promise<this> {
    if (this.user) chownSync(this.folder, this.user.uid, this.user.gid);
    await this.run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync");
    const free = await listen(async () => {});
    free.close();
    this.url = `postgresql://test@${new URL(free.url).host}/postgres`;
    await this.start();
    return this;
  }

  async start(): Promise<void> {
    const settings = `-h 127.0.0.1 -p ${new URL(this.url).port} -k "" -N 200`;
    await this.run("pg_ctl", "start", "--wait", "--log=log", `--options=${settings}`);
  }

  /** `immediate` is a crash: no connection is warned, and the next start recovers. */
  async stop(mode: "fast" | "immediate" = "immediate"): Promise<void> {
    await this.run("pg_ctl", "stop", "--wait", `--mode=${mode}`);
  }

  async close(): Promise<void> {
    await this.stop();
    rmSync(this.folder, { recursive: true });
  }

  /** The process whose children are the rest. */
  get pidFile(): string {
    return join(this.folder, "data", "postmaster.pid");
  }

  private run(program: string, ...args: string[]): Promise<unknown> {
    const env = { PGDATA: join(this.folder, "data"), PATH: process.env.PATH };
    return execa(postgresProgram(program), args, { ...this.user, cwd: this.folder, env, extendEnv: false });
  }
}

/** Vitest's set-up for the project that runs the server's tests on PostgreSQL. */
export default async function setUp(): Promise<() => Promise<void>> {
  const postgres = await new Postgres().open();
  process.env.TEST_POSTGRES = postgres.url;
  return () => postgres.close();
}
