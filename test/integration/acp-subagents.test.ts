import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import type { Task } from "@/server/core/shapes";
import { acpAgents, chunk, subagent, updates } from "@/test/support/acp";
import { until } from "@/test/support/gate";
import type { ScriptedCall } from "@/test/support/model";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({ moreAgents: acpAgents({ coder: ["loads"] }) });

const calling = (...calls: ScriptedCall[]) => rig.start([{ calls }], { agent: "coder" });

describe("an ACP agent's own subagents", () => {
  async function withSubagent() {
    const call = rig.lab.gate();
    const task = await calling(updates([subagent("kid", "running")]), updates([chunk("Seen.")], "kid"), call.call);
    await call.reached;
    const kid = async () => (await rig.list<Task>(`/tasks?root=${await task.id()}`))[1];
    const { id } = await until("the subagent", kid);
    const reach = (status: string) => until(status, async () => (await kid())?.status === status);
    return { call, task, id, reach };
  }

  test("are in the tree, take no messages, and can be cancelled alone", async () => {
    const { call, task, id, reach } = await withSubagent();
    expect(await rig.refusal("POST", `/tasks/${id}/messages`, { text: "Hello." })).toBe("409 unsupported");
    await rig.ok("POST", `/tasks/${id}/cancel`);
    await reach("cancelled");
    call.open();
    await task.reach("completed");
    expect(readFileSync(join(rig.folder, "cancels"), "utf8")).toBe("kid\n");
    expect(JSON.stringify(await rig.list(`/tasks/${id}/events`))).toContain("Seen.");
  });

  test("one that has ended, and waits only for its own, is cancelled with the rest", async () => {
    const call = rig.lab.gate();
    const task = await calling(
      updates([subagent("kid", "running")]),
      updates([subagent("grandchild", "running")], "kid"),
      updates([subagent("kid", "idle")]),
      call.call,
    );
    await until("its last call", async () => (await task.events()).some(({ type }) => type === "call.observed"));
    await task.control("cancel");
    await task.reach("cancelled");
    const run = await rig.list<Task>(`/tasks?root=${await task.id()}`);
    expect(run.map(({ status }) => status)).toEqual(["cancelled", "cancelled", "cancelled"]);
  });

  test("do not keep the server from stopping while it cannot store", async () => {
    const { task } = await withSubagent();
    const db = new Database(join(rig.folder, ".tiller/tiller.db")).exec("BEGIN IMMEDIATE");
    const { child } = rig.server;
    child?.kill("SIGTERM");
    await until("the server to stop", () => child?.exitCode === 0, 20).finally(() => db.close());
    await rig.server.start();
    await task.reach("completed");
  });

  test.for(["SIGKILL", "SIGTERM"] as const)(
    "end when the server gets %s, and their parent carries on",
    async (signal) => {
      const { task, reach } = await withSubagent();
      await rig.restart(signal);
      await reach("failed");
      await task.reach("completed");
    },
  );
});
