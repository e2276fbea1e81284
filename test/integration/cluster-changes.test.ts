import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi, type TestContext } from "vitest";
import type { Changes, Patch } from "@/server/core/changes";
import { Cluster } from "@/test/support/cluster";
import { edit, inTurn, write } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { changedFiles, Folder } from "@/test/support/git";
import { goingBack } from "@/test/support/going-back";
import type { ScriptedCall } from "@/test/support/model";
import { newDatabase, Postgres } from "@/test/support/postgres";
import { ask } from "@/test/support/rig";

const postgres = new Postgres();
beforeAll(async () => void (await postgres.open()));
afterAll(() => postgres.close());

const isolation = "worktree";

// Much of a test's time goes on waiting for a host that is silent.
vi.setConfig({ maxConcurrency: 2 });

/** It starts the first two servers. */
async function open({ onTestFinished }: TestContext, roles: string[]) {
  const cluster = new Cluster(await newDatabase(postgres.url), roles, {
    config: () => ({ workspace: "code", permissions: { allow: ["write_file", "edit_file", "lab__work"] } }),
    files: { "code/a.txt": "one\n" },
  });
  onTestFinished(() => cluster.close());
  await cluster.open(0, 1);
  const code = new Folder(join(cluster.rig.folder, "code")).commit();
  return { cluster, rig: cluster.rig, code };
}

test.concurrent("a server that only serves the web shows, reverts and merges what a worker has, and names it when it is gone", async (context) => {
  const { cluster, rig, code } = await open(context, ["web", "worker"]);
  const long = "a line of some length\n".repeat(5000);
  const task = await rig.start([{ calls: [write("long.txt", long), write("unwanted.txt", "")] }], { isolation });
  await task.reach("completed");
  await task.control("revert", { paths: ["unwanted.txt"] });
  expect(await rig.ok<Changes>("GET", await task.path("/changes"))).toMatchObject({ files: [{ path: "long.txt" }] });
  expect((await rig.ok<Patch>("GET", await task.path("/patch"))).patch.length).toBeGreaterThan(long.length);
  expect(await rig.refusal("POST", await task.path("/merge"), { version: "older" })).toBe("409 stale");

  // A frozen host finds the probes when it wakes, and must not take them for the merge.
  const worker = cluster.server(1);
  const host = readFileSync(join(rig.folder, ".tiller-1/host"), "utf8");
  worker.child?.kill("SIGSTOP");
  const refused = await rig.api("POST", await task.path("/merge")).finally(() => worker.child?.kill("SIGCONT"));
  expect(refused.body.error).toMatchObject({ code: "unavailable", message: expect.stringContaining(host) });
  expect(refused.body.error?.message).toContain("Nothing was changed");
  expect((await rig.ok<Changes>("GET", await task.path("/changes"))).merge).not.toBeNull();

  await Promise.all([1, 2].map(() => task.control("merge", { message: "Merged once", squash: true })));
  expect(code.git("log", "--format=%s", "main~1..main")).toBe("Merged once");
  expect(code.git("rev-list", "--count", "main")).toBe("2");
});

test.concurrent("a merge whose host dies just as it lands is not reported as failed", async (context) => {
  const { cluster, rig, code } = await open(context, ["web", "worker"]);
  const task = await rig.start([{ calls: [write("b.txt", "")] }], { isolation });
  await task.reach("completed");
  const worker = cluster.server(1);
  await worker.stop("SIGTERM");
  rig.write(
    "die.mjs",
    `import { subscribe } from "node:diagnostics_channel";
    subscribe("tiller:after-git", (args) => args[0] === "update-ref" && args.includes("refs/heads/main") && process.kill(process.pid, "SIGKILL"));`,
  );
  worker.env.NODE_OPTIONS = `--import=${join(rig.folder, "die.mjs")}`;
  await worker.start();
  expect(await rig.refusal("POST", await task.path("/merge"))).toBe("504 outcome_unknown");
  expect(code.git("ls-tree", "--name-only", "main")).toBe("a.txt\nb.txt");
});

test.concurrent("a parent reviews a subagent on another host, has it resolve a conflict, and merges it", async (context) => {
  const { cluster, rig, code } = await open(context, ["web", "worker", "worker"]);
  const first = cluster.server(1);
  const second = cluster.server(2);
  const child = rig.plan([
    { calls: [edit("a.txt", "one", "the child's")] },
    {},
    { calls: [["read_file", { path: "a.txt" }]] },
    { calls: [write("a.txt", "both\n")] },
  ]);
  const task_id = child.key;
  const merge: ScriptedCall = ["merge_subagent", { task_id }];
  const held = rig.lab.gate();
  const parent = await rig.start(
    inTurn([
      child.spawn("sync", { isolation }),
      ask("Go?"),
      held.call,
      ["subagent_changes", { task_id }],
      ["merge_subagent", { task_id, resolve: true }],
      ask("Merge?"),
      merge,
    ]),
  );
  await parent.question();
  code.commit({ "a.txt": "the person's\n" });
  // The parent is taken by the second host while the first is away.
  await first.stop("SIGTERM");
  await second.start();
  await parent.answer({ text: "Go." });
  await held.reached;
  await first.start();
  held.open();
  await child.request(5);
  await child.reach("completed");
  await parent.question();
  first.env.TILLER_ROLE = "web";
  await first.stop("SIGTERM");
  await first.start();
  await parent.answer({ text: "Merge." });
  await until("the approval", async () => (await parent.question()).kind === "approval");
  await parent.answer({ decision: "allow" });
  const { results } = await parent.last();
  expect(results[3]).toMatch(/conflicts with main in a\.txt[^]*\+the child's/);
  expect([results.at(-1), code.git("show", "main:a.txt")]).toEqual([expect.stringContaining("Merged 1 file"), "both"]);
});

test.concurrent("a rewind and a fork run on the host that has the checkpoints, and a rewind names it when it is gone", async (context) => {
  const { cluster, rig, code } = await open(context, ["web", "worker", "worker"]);
  const first = cluster.server(1);
  const second = cluster.server(2);
  const task = await rig.start(inTurn([write("b.txt", "b\n"), edit("a.txt", "one", "two")]));
  await task.reach("completed");
  await Promise.all([first.stop("SIGTERM"), second.start()]);
  const host = readFileSync(join(rig.folder, ".tiller-1/host"), "utf8");
  expect((await task.refused("rewind", { step: 2 }))?.message).toContain(host);

  await first.start();
  const { fork, rewind } = goingBack(rig);
  const [made] = await fork(task, { step: 2 });
  expect(await changedFiles(made)).toEqual(["added b.txt"]);
  await rewind(task, { step: 2 });
  await task.reach("completed");
  expect([code.text("a.txt"), code.text("b.txt")]).toEqual(["one\n", "b\n"]);
});
