import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { BenchServer } from "./bench-server";
import { repeat } from "./measure";
import { promptFor, startModel, type Workload } from "./model";

/** A durable runner in a process of its own, on a database and a model of its own. */
export type Runner = {
  pid: number;
  /** Throws unless the model saw every request, and all of each task's last reply arrived. */
  run(tasks: number, workload: Workload): Promise<void>;
  bytesStored(): number;
  close(): Promise<void>;
};

function bytesIn(file: string): number {
  const db = new Database(file, { readonly: true });
  const count = (name: string) => Number(db.pragma(name, { simple: true }));
  const bytes = (count("page_count") - count("freelist_count")) * count("page_size");
  db.close();
  return bytes;
}

async function tiller(): Promise<Runner> {
  const bench = await BenchServer.open();
  return {
    pid: bench.rig.server.child?.pid ?? 0,
    async run(tasks, workload) {
      await bench.finish(await repeat(tasks, () => bench.start(workload)), workload);
      // The search index follows in batches. A search makes it catch up, so that its cost is counted.
      await bench.rig.ok("GET", "/search?q=absent");
    },
    bytesStored: () => bytesIn(join(bench.rig.folder, ".tiller/tiller.db")),
    close: () => bench.close(),
  };
}

const peer = (script: string) => async (): Promise<Runner> => {
  const model = await startModel();
  const folder = mkdtempSync(join(tmpdir(), "tiller-bench-"));
  const file = join(folder, "peer.db");
  const env = { HOME: folder } as unknown as NodeJS.ProcessEnv;
  const child = fork(join(import.meta.dirname, "peers", script), [file, model.url], {
    env,
    execArgv: ["--no-warnings"],
  });
  const died = once(child, "exit").then(() => Promise.reject(new Error(`${script} has exited.`)));
  const answer = async () => ((await Promise.race([once(child, "message"), died])) as [number[]])[0];
  await answer();
  let keys = 0;
  return {
    pid: child.pid ?? 0,
    async run(tasks, workload) {
      const ids = Array.from({ length: tasks }, () => `t${(keys += 1)}`);
      child.send(ids.map((id) => promptFor(id, workload)));
      const lengths = await answer();
      if (ids.some((id, at) => model.served.get(id) !== workload.steps || lengths[at] !== workload.chunks * 5))
        throw new Error(`${script} did not do its whole workload.`);
    },
    bytesStored: () => bytesIn(file),
    async close() {
      child.kill();
      await died.catch(() => {});
      model.close();
      rmSync(folder, { recursive: true });
    },
  };
};

export const RUNNERS = {
  Tiller: tiller,
  "pi-durable": peer("pi-durable.js"),
  LangGraph: peer("langgraph.js"),
  Floor: peer("floor.js"),
};
