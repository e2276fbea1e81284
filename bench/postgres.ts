import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import pidusage from "pidusage";
import { newDatabase, Postgres, query } from "@/test/support/postgres";
import { BenchServer } from "./bench-server";
import { repeat, report } from "./measure";
import { STREAM } from "./model";

const TASKS = 200;
const SECONDS = 30;

/** Runs work on a server whose database is a new PostgreSQL. */
export async function onPostgres(
  work: (bench: BenchServer, postgres: Postgres, url: string) => Promise<void>,
): Promise<void> {
  const postgres = await new Postgres().open();
  try {
    const url = await newDatabase(postgres.url);
    const bench = await BenchServer.open({ TILLER_DATABASE_URL: url });
    await work(bench, postgres, url).finally(() => bench.close());
  } finally {
    await postgres.close();
  }
}

/** The milliseconds of CPU that each of the database's processes has spent. */
async function cpuByProcess({ pidFile }: Postgres): Promise<Map<string, number>> {
  const [parent = ""] = readFileSync(pidFile, "utf8").split("\n");
  const { stdout } = await execa("pgrep", ["-P", parent]);
  return new Map(Object.entries(await pidusage(stdout.split("\n"))).map(([pid, usage]) => [pid, usage?.ctime ?? 0]));
}

/** What one server's working tasks cost the database, over what the idle server does. */
export async function benchDatabaseLoad(bench: BenchServer, postgres: Postgres, url: string): Promise<void> {
  async function totals() {
    const [row] = await query<Record<"commits" | "wal" | "bytes", string>>(
      url,
      `SELECT pg_current_xact_id()::text AS commits, pg_current_wal_lsn() - '0/0' AS wal, pg_database_size(current_database()) AS bytes`,
    );
    const server = (await pidusage(bench.rig.server.child?.pid ?? 0)).ctime;
    const steps = [...bench.model.served.values()].reduce((sum, count) => sum + count, 0);
    return {
      steps,
      server,
      commits: Number(row?.commits),
      wal: Number(row?.wal) / 1024,
      bytes: Number(row?.bytes) / 1024,
    };
  }
  async function measure() {
    const before = await totals();
    const cpuBefore = await cpuByProcess(postgres);
    await sleep(SECONDS * 1000);
    const after = await totals();
    const cpuAfter = await cpuByProcess(postgres);
    const cpu = [...cpuAfter].reduce((sum, [pid, spent]) => sum + spent - (cpuBefore.get(pid) ?? 0), 0);
    const gained = Object.entries(after).map(([name, value]) => [name, value - before[name as keyof typeof before]]);
    return { cpu, ...(Object.fromEntries(gained) as typeof after) };
  }
  const idle = await measure();
  await repeat(TASKS, () => sleep(20).then(() => bench.start(STREAM)));
  await sleep(10_000);
  const busy = await measure();
  await bench.rig.ok("POST", "/pause");

  const names = {
    commits: "Writing transactions",
    cpu: "PostgreSQL's CPU, in ms",
    wal: "WAL, in KiB",
    bytes: "Growth, in KiB",
    server: "Tiller's CPU, in ms",
  };
  report(
    `The load of ${TASKS} tasks on PostgreSQL`,
    ["Measure", "An idle server, a second", "A working task, a second", "A step"],
    Object.entries(names).map(([key, name]) => {
      const [rest, work] = [idle, busy].map((each) => each[key as keyof typeof names]) as [number, number];
      return [name, rest / SECONDS, (work - rest) / SECONDS / TASKS, (work - rest) / busy.steps];
    }),
  );
}
