import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import type { ProcessOutput } from "@/server/core/processes";
import { Cluster } from "@/test/support/cluster";
import { inTurn } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { newDatabase, Postgres } from "@/test/support/postgres";
import { background, sleepers } from "@/test/support/processes";
import { ask } from "@/test/support/rig";

const postgres = new Postgres();
beforeAll(async () => void (await postgres.open()));
afterAll(() => postgres.close());

test("a server that only serves the web reads and stops a worker's processes, and its change of mode ends them", async () => {
  const cluster = new Cluster(await newDatabase(postgres.url), ["web", "worker"], {
    config: () => ({ workspace: "code" }),
    files: { "code/a.txt": "one\n" },
  });
  onTestFinished(() => cluster.close());
  await cluster.open();
  const { rig } = cluster;
  const calls = [background("echo up; sleep 7201"), background("sleep 7201"), ask("Go on?")];
  const task = await rig.start(inTurn(calls), { approvals: "auto" });
  await task.question();
  const outputOf = (id: number) => task.get<ProcessOutput>(`/processes/${id}/output`);
  await until("its output", async () => (await outputOf(1)).output === "up\n");
  expect(await task.control("processes/1/stop")).toMatchObject({ ending: { cause: "stopped" } });
  await rig.ok("PATCH", await task.path(), { approvals: "read_only" });
  await until("the other to end", async () => (await outputOf(2)).ending?.cause === "mode_narrowed");
  await until("both to go", () => sleepers(7201) === 0);
  await task.answer({ text: "Yes." });
  expect((await task.last()).count("was stopped")).toBe(2);
});
