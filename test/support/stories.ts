import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Answer } from "@/server/core/questions";
import { BareAgent } from "./attached";
import { write } from "./files";
import { Gate, until } from "./gate";
import { numbering } from "./memory";
import type { Reply, Request, Script } from "./model";
import { ask, noopCall, ScriptedTask, type Rig } from "./rig";

// Between them these make every kind of commit. Each must end the same way wherever the server is killed in it,
// so they wait only at questions, which outlast a crash, and pick replies by the history and not by a count.

export const byHistory =
  (...replies: Reply[]): Script =>
  (request) =>
    replies[request.texts("assistant").length] ?? { text: "Done." };

export async function start(rig: Rig, script: Script, fields: object = {}): Promise<ScriptedTask> {
  const scripted = rig.plan(script);
  await rig.ok("POST", "/tasks", {
    id: scripted.key,
    name: scripted.key,
    agent: "worker",
    prompt: scripted.prompt,
    ...fields,
  });
  return scripted;
}

const answer = async (rig: Rig, task: ScriptedTask, body: Answer) =>
  rig.okOrConflict("POST", `/questions/${(await task.question("people")).id}/answer`, body);

export const STORIES: Record<string, (rig: Rig) => Promise<ScriptedTask>> = {
  async steering(rig) {
    const deploy = rig.lab.deploy();
    const task = await start(rig, byHistory({ calls: [ask("Go?")] }, { calls: [deploy.call] }));
    await task.question();
    const path = await task.path("/messages");
    for (const id of ["a", "b", "c"]) await rig.ok("POST", path, { id, text: `<${id}>` });
    await rig.okOrConflict("PATCH", `${path}/a`, { text: "<edited>" });
    await rig.okOrConflict("DELETE", `${path}/b`);
    await task.control("pause");
    await answer(rig, task, { text: "Go." });
    await task.control("resume");
    await answer(rig, task, { decision: "allow" });
    await task.reach("completed");
    assert.deepEqual(await task.receipts(), ["delivered in 2", "withdrawn", "delivered in 2"]);
    const [, result] = (await task.last()).results;
    assert.ok(
      result === "Deployed." ? deploy.arrivals === 1 : deploy.arrivals <= 1 && result?.includes("outcome is unknown"),
    );
    await rig.ok("POST", await task.path("/archive"));
    return task;
  },

  async rules(rig) {
    const calls = [rig.lab.deploy().call, rig.lab.deploy().call];
    const task = await start(rig, byHistory({ calls }));
    await until("both approvals", async () => (await task.questions()).length === 2);
    await rig.ok("PATCH", await task.path(), { approvals: "auto" });
    await answer(rig, task, { decision: "allow", rule: "lab__deploy", ruleScope: "run" });
    await task.reach("completed");
    await rig.api("POST", await task.path("/revoke-rule"), { rule: "lab__deploy" });
    const { approvals, runRules } = await task.task();
    assert.deepEqual([approvals, runRules], ["auto", { allow: [], deny: [] }]);
    return task;
  },

  async attachment(rig) {
    const agent = await new BareAgent(rig).register();
    const path = await agent.task.path("/messages");
    for (const id of ["a", "b"]) await rig.ok("POST", path, { id, text: `<${id}>` });
    await agent.report([], "step");
    await agent.report([
      { type: "input", text: "Typed." },
      { type: "step", read: ["a"] },
      { type: "unconfirmed", ids: ["b"], reason: "Unknown." },
      { type: "plan", entries: [] },
      { type: "call", ref: "c", tool: "look", input: "{}" },
      { type: "usage", usage: { inputTokens: 7, outputTokens: 1, costUsd: null } },
    ]);
    await agent.report([], "finish");
    assert.equal((await agent.task.reach("completed")).usage.inputTokens, 7);
    assert.deepEqual(await agent.task.receipts(), ["delivered in 1", "unconfirmed"]);
    return agent.task;
  },

  async delegation(rig) {
    const grandchild = rig.plan(byHistory({ calls: [["report_progress", { message: "Started." }], ask("Which?")] }));
    const child = rig.plan(
      byHistory(
        { calls: [["create_agent", { name: "made", instructions: "Work." }]] },
        { calls: [grandchild.spawn("async", { subagent_type: "made" })] },
      ),
    );
    const root = await start(rig, async (request) => {
      const turn = request.texts("assistant").length;
      if (turn === 1) await grandchild.request(1);
      return (
        [
          { calls: [child.spawn("async")] },
          { calls: [["wait_tasks", { task_ids: [grandchild.key] }]] } satisfies Reply,
        ][turn] ?? {}
      );
    });
    await until("the root's wait", async () => (await root.events()).some(({ type }) => type === "call.waiting"));
    await answer(rig, grandchild, { text: "That." });
    await root.reach("completed");
    return root;
  },

  async stopping(rig) {
    const task = await start(rig, (request) =>
      request.count("Wrap up") ? { text: "Notes." } : { text: "Writing", gate: new Gate() },
    );
    await until("a request", async () => (await task.task()).step > 0 && task.requests.length > 0);
    await rig.ok("POST", await task.path("/messages"), { id: "now", text: "<now>", when: "now" });
    await until("the message", async () => (await task.receipts())[0]?.startsWith("sent"));
    await rig.okOrConflict("POST", await task.path("/cancel"));
    await task.reach("cancelled");
    await rig.ok("POST", await task.path("/continue"), { id: "again", text: "<again>" });
    await rig.okOrConflict("POST", await task.path("/wrap-up"));
    await rig.api("POST", await task.path("/messages"), { id: "last", text: "<last>", when: "now" });
    assert.equal((await task.reach("completed")).result, "Notes.");
    return task;
  },

  async abandoned(rig) {
    const task = await start(rig, byHistory({ calls: [ask("Go on?")] }));
    await task.question();
    await rig.okOrConflict("POST", await task.path("/cancel"));
    await task.reach("cancelled");
    return task;
  },

  async limits(rig) {
    const child = rig.plan(byHistory({ calls: [noopCall], tokens: 70 }, { calls: [noopCall], tokens: 70 }));
    const root = await start(rig, byHistory({ calls: [child.spawn("sync")] }), { limits: { maxTokens: 100 } });
    await answer(rig, root, { limits: { maxTokens: 1000 } });
    await root.reach("completed");
    assert.deepEqual(await child.receipts(), ["delivered in 2", "delivered in 3"]);
    return root;
  },

  async trouble(rig) {
    let overloaded = false;
    const reply = (request: Request): Reply => {
      if (request.tools.length === 0) return { text: "The summary." };
      if (request.count("Cut here")) return { refuse: { status: 401 } };
      if (request.count("long long")) return { refuse: { status: 400, message: "prompt is too long" } };
      if (request.results.length > 0) return { calls: [["read_file", { path: "long.txt" }]] };
      overloaded = !overloaded;
      return overloaded ? { refuse: { status: 529 } } : { calls: [ask("Anyone?")] };
    };
    rig.write("long.txt", "long long\n".repeat(200));
    const task = await start(rig, reply, { agent: "impatient" });
    assert.match((await task.reach("failed")).error ?? "", /answered 401/);
    return task;
  },

  async endings(rig) {
    const task = await start(rig, (request) => {
      if (request.body.model === "scripted") return { refuse: { status: 402 } };
      if (request.count("<late>")) return { text: [] };
      return request.results.length > 0 ? { text: "The report." } : { calls: [ask("Go?")] };
    });
    await task.reach("failed");
    await task.control("dismiss");
    await rig.ok("PATCH", await task.path(), { name: "Renamed" });
    await rig.ok("PATCH", await task.path(), { model: "test:other" });
    await rig.okOrConflict("POST", await task.path("/retry"));
    await task.question();
    await rig.ok("POST", await task.path("/messages"), { id: "late", text: "<late>", when: "after_turn" });
    await answer(rig, task, { text: "Go." });
    assert.equal((await task.reach("completed")).result, "The report.");
    return task;
  },

  async rewind(rig) {
    const child = rig.plan(byHistory({ calls: [ask("Which?")] }));
    const script = (request: Request): Reply => {
      if (request.count("<other way>")) return {};
      return request.results.length > 0 ? { calls: [ask("Go?")] } : { calls: [child.spawn("async"), ask("Go?")] };
    };
    const task = await start(rig, numbering(script));
    await task.question();
    const path = await task.path("/messages");
    for (const id of ["kept", "dropped"]) await rig.ok("POST", path, { id, text: `<${id}>` });
    await answer(rig, task, { text: "<answer>" });
    await until("the messages", async () => (await task.receipts()).every((each) => each.startsWith("delivered")));
    await task.control("rewind", { id: "back", step: 1, text: "<other way>", forget: ["dropped"] });
    const last = await task.last();
    const counts = ["<kept>", "<answer>", "<other way>", "<dropped>", "rewound you"].map((text) => last.count(text));
    assert.deepEqual([counts, last.results], [[1, 1, 1, 0, 1], []]);
    assert.ok((await child.reach("cancelled")).undone);

    const { step, result } = await task.task();
    await task.control("rewind", { id: "again", step });
    await task.reach("completed");
    await task.control("rewind", { id: "undo", undo: true });
    assert.equal((await task.reach("completed")).result, result);
    return task;
  },

  async standing(rig) {
    const [early, late, last] = [
      rig.plan(byHistory({ calls: [ask("Go?")] })),
      rig.plan(byHistory()),
      rig.plan(byHistory()),
    ];
    const calls = [[early.spawn("sync")], [late.spawn("sync"), ask("Go?")], [last.spawn("sync")]];
    const root = await start(rig, byHistory(...calls.map((each) => ({ calls: each }))));
    await early.question();
    await rig.ok("POST", await root.path("/messages"), { id: "rule", text: "<rule>", standing: true });
    await answer(rig, early, { text: "Go." });
    const counts = [(await early.last()).count("<rule>"), (await late.last()).count("<rule>")];
    await rig.okOrConflict("DELETE", await root.path("/messages/rule"));
    await answer(rig, root, { text: "Go." });
    assert.deepEqual(
      [...counts, (await last.last()).count("<rule>"), (await root.last()).count("<rule>")],
      [1, 1, 0, 1],
    );
    return root;
  },

  async fork(rig) {
    const script = (request: Request): Reply => {
      if (request.results.length === 0) return { calls: [ask("Go?")] };
      return request.body.model === "scripted" ? { refuse: { status: 402 } } : {};
    };
    const source = await start(rig, numbering(script));
    await source.question();
    const path = await source.path("/messages");
    for (const id of ["plain", "rule"]) await rig.ok("POST", path, { id, text: `<${id}>`, standing: id === "rule" });
    await answer(rig, source, { text: "Go." });
    // Both are in the request of step 2, which fails, and the retry sends them again.
    await source.reach("failed");
    await rig.ok("PATCH", await source.path(), { model: "test:other" });
    await rig.okOrConflict("POST", await source.path("/retry"));
    await source.reach("completed");
    const fork = new ScriptedTask(rig, source.key);
    fork.knownId = (await source.control("fork", { id: `${source.key}-fork`, step: 2, text: "<fork>" })).id;
    const last = await fork.last();
    assert.deepEqual(
      ["<plain>", "<rule>", "<fork>"].map((text) => last.count(text)),
      [1, 1, 1],
    );
    return fork;
  },

  async repetition(rig) {
    const task = await start(rig, (request) => (request.count("<stop>") ? {} : { calls: [["grep", "{"]] }));
    await answer(rig, task, { text: "<stop>" });
    const last = await task.last();
    assert.deepEqual([last.results.length, last.count("from the repetition rule")], [8, 1]);
    return task;
  },

  async warning(rig) {
    const task = await start(rig, byHistory(), { agent: "curious" });
    await task.reach("completed");
    assert.equal((await task.events()).filter(({ type }) => type === "warning.reported").length, 1);
    return task;
  },

  async failureInWorktree(rig) {
    const task = await start(rig, () => ({ refuse: { status: 400 } }), { isolation: "worktree" });
    assert.match((await task.reach("failed")).error ?? "", /answered 400/);
    return task;
  },

  async worktree(rig) {
    const script = byHistory(
      { calls: [["write_file", { path: "made.txt", content: "made" }]] },
      { text: "Not JSON." },
      { text: "{}" },
    );
    const task = await start(rig, script, { isolation: "worktree", outputSchema: { type: "object" } });
    await answer(rig, task, { decision: "allow" });
    const { branch, result } = await task.reach("completed");
    assert.equal(result, "{}");
    if (branch)
      assert.equal(execFileSync("git", ["show", `${branch}:made.txt`], { cwd: rig.folder, encoding: "utf8" }), "made");
    else assert.match((await task.last()).results[0] ?? "", /outcome is unknown/);
    if (branch) assert.equal((await task.control("discard")).mergeState?.status, "discarded");
    return task;
  },

  async agentOptions(rig) {
    const task = await start(rig, byHistory(), { agent: "choosy" });
    await task.reach("completed");
    await rig.ok("PATCH", await task.path(), { model: "large" });
    await rig.ok("POST", await task.path("/continue"), { id: "again", text: "<again>" });
    assert.equal((await task.reach("completed")).model, "large");
    return task;
  },

  async review(rig) {
    const name = randomUUID();
    const task = await start(rig, byHistory({ calls: [write(`${name}/a`, "a"), write(`${name}/b`, "b")] }), {
      isolation: "worktree",
    });
    await until("its end", async () => {
      const open = (await task.questions()).find(({ status }) => status === "open");
      if (open) await rig.okOrConflict("POST", `/questions/${open.id}/answer`, { decision: "allow" });
      return (await task.task()).status === "completed";
    });
    // A repeat after a crash finds nothing to revert.
    await rig.api("POST", await task.path("/revert"), { paths: [`${name}/a`] });
    await task.control("merge");
    assert.deepEqual(readdirSync(join(rig.folder, name)), ["b"]);
    return task;
  },
};
