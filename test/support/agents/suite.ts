import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Task } from "@/server/core/shapes";
import { arrive, contract } from "../contract";
import { until } from "../gate";
import type { RealAgent } from "./agent";
import { realSubject } from "./subject";

/** Registers the contract for a real ACP agent, and the tests of what only such agents report. */
export function realAgentTests(agent: RealAgent): void {
  const subject = realSubject(agent);
  const { rig } = subject;
  describe("the contract", () => contract({ ...subject, isSlow: true }));

  if (!agent.neverAsks)
    test("it asks before it edits, also once resumed, and the approval and the log show the diff", async () => {
      const first = join(rig.folder, "first.txt");
      const second = join(rig.folder, "second.txt");
      const task = await subject.start([agent.write(first, "hello"), { text: "Done." }, agent.write(second, "hello")]);
      for (const path of [first, second]) {
        if (path === second) await task.control("continue", { text: "And another." });
        expect((await task.question()).proposal).toMatchObject({
          format: "diff",
          detail: expect.stringContaining("\n+hello"),
        });
        expect(existsSync(path)).toBe(false);
        await task.answer({ decision: "allow" });
        await task.reach("completed");
        expect(readFileSync(path, "utf8")).toBe("hello\n");
        const call = (await task.events()).findLast(({ type }) => type === "call.observed");
        expect(call).toMatchObject({ diff: expect.stringContaining("\n+hello") });
      }
    });

  if (agent.editing)
    test("in a mode that the operator has chosen, it edits without asking", async () => {
      const path = join(rig.folder, "trusted.txt");
      const task = await rig.start([agent.write(path, "hello")], { agent: "trusted" });
      await task.reach("completed");
      expect([readFileSync(path, "utf8"), await task.questions()]).toEqual(["hello\n", []]);
    });

  if (agent.editing?.mode)
    test("a mode that a person has chosen holds when it is continued", async () => {
      const path = join(rig.folder, "chosen.txt");
      const task = await subject.start([{ text: "Done." }, agent.write(path, "hello")]);
      await task.reach("completed");
      await rig.ok("PATCH", await task.path(), { agentOptions: { mode: agent.editing?.mode } });
      await task.control("continue", { text: "Write it." });
      const { agentOptions } = await task.reach("completed");
      expect(agentOptions.find(({ id }) => id === "mode")).toMatchObject({ value: agent.editing?.mode, pending: null });
      expect([readFileSync(path, "utf8"), await task.questions()]).toEqual(["hello\n", []]);
    });

  test("its reasoning and its usage are recorded, as far as it reports them", async () => {
    const call = subject.gated("Found three.");
    call.open();
    const task = await subject.start([
      { ...call.reply, tokens: 1002 },
      { text: "Done.", reasoning: "Let me see.", tokens: 2002 },
    ]);
    await arrive(subject, task, call);
    const { usage } = await task.reach("completed");
    expect([usage.inputTokens, usage.outputTokens]).toEqual(
      { all: [3000, 4], last: [2000, 2], none: [0, 0] }[agent.counts],
    );
    expect(Boolean(usage.costUsd)).toBe(agent.reportsCost ?? false);
    const parts = (await task.events()).flatMap((event) => (event.type === "reply.recorded" ? event.parts : []));
    expect(parts.filter(({ type }) => type === "reasoning")).toMatchObject(
      agent.hidesReasoning ? [] : [{ text: expect.stringContaining("Let me see.") }],
    );
  });

  if (agent.reportsCost)
    test("its cost goes on growing when it is continued", async () => {
      const task = await subject.start([{ tokens: 1002 }, { tokens: 1002 }]);
      const first = (await task.reach("completed")).usage.costUsd ?? 0;
      await task.control("continue", { text: "Again." });
      // A side request adds 2% to a turn, and one that is still open at the turn's end is reported with the next.
      expect(((await task.reach("completed")).usage.costUsd ?? 0) / first).toBeCloseTo(2, 1);
    });

  if (!agent.hidesCalls)
    test("a message during one of two calls in a reply loses no result", async () => {
      const first = subject.gated("Found three.");
      const second = subject.gated("Found four.");
      second.open();
      const task = await subject.start([{ calls: [first, second].flatMap(({ reply }) => reply.calls ?? []) }]);
      const allowUntil = (what: string, done: () => unknown) =>
        until(what, async () => {
          for (const { id, status } of await task.questions())
            if (status === "open") await rig.okOrConflict("POST", `/questions/${id}/answer`, { decision: "allow" });
          return done();
        });
      await allowUntil("the first call", () => first.arrivals);
      await task.send("Only packages/api.");
      first.open();
      await allowUntil("its end", async () => (await task.task()).status === "completed");
      const last = await task.last();
      const counts = ["Found three.", "Found four.", "Only packages/api."].map((text) => last.count(text));
      expect(counts).toEqual([1, second.arrivals, 1]);
    });

  const { plan, delegate } = agent;
  if (plan)
    test("its plan reaches the log", async () => {
      const task = await subject.start([plan("Read the code")]);
      await task.reach("completed");
      expect((await task.events()).filter(({ type }) => type === "plan.reported")).toMatchObject([
        { entries: [{ text: "Read the code" }] },
      ]);
    });

  if (delegate) {
    async function startWithChild(background = false) {
      const call = subject.gated("Found three.");
      const child = rig.plan([call.reply, { text: "The child's notes." }]);
      const parent = await subject.start(delegate?.(child.prompt, background) ?? []);
      const id = await parent.id();
      const find = async () => (await rig.list<Task>(`/tasks?root=${id}`)).find(({ parentId }) => parentId === id);
      child.knownId = (await until("its subagent", find)).id;
      await arrive(subject, child, call);
      return { call, child, parent };
    }

    test("its own subagent is a child in the tree, with its approvals, calls and result", async () => {
      const { call, child, parent } = await startWithChild();
      expect(await rig.refusal("POST", await child.path("/messages"), { text: "Hello." })).toBe("409 unsupported");
      call.open();
      expect((await child.reach("completed")).result).toBe("The child's notes.");
      const log = JSON.stringify(await child.events());
      expect([log.includes(child.prompt), log.includes("Found three.")]).toEqual([true, true]);
      expect((await parent.last()).results.at(-1)).toContain("The child's notes.");
      expect((await parent.task()).result).toBe("Done.");
    });

    test("it waits for its own subagent in the background, and reads what that found", async () => {
      const { call, child, parent } = await startWithChild(true);
      await rig.watchDraft(parent, "Done.");
      call.open();
      await child.reach("completed");
      expect((await parent.last()).count("The child's notes.")).toBe(1);
    });

    test("its own subagent can be cancelled, and it carries on", async () => {
      const { child, parent } = await startWithChild();
      await child.control("cancel");
      await child.reach("cancelled");
      await until("its end", async () => (await parent.task()).status === "completed", 60);
      expect(child.requests).toHaveLength(1);
    });
  }

  const asChild = agent.neverAsks
    ? "a parent cannot start it, since it never asks"
    : "a built-in parent starts it, steers it and gets its result";
  test(asChild, async () => {
    const call = subject.gated("Found three.");
    const child = rig.plan(({ number }) => (number === 1 ? call.reply : { text: "The child's notes." }));
    const spawn = { calls: [child.spawn("async", { subagent_type: agent.preset })] };
    if (agent.neverAsks) {
      expect((await (await rig.start([spawn])).last()).results).toEqual([expect.stringContaining(agent.preset)]);
      return expect(child.requests).toEqual([]);
    }
    const steer = { task_id: child.key, message: "Only packages/api." };
    const parent = await rig.start([
      spawn,
      () => call.reached.then(() => ({ calls: [["send_message_to_subagent", steer]] })),
    ]);
    await arrive(subject, child, call);
    await until("the parent's message", async () => (await child.messages()).length);
    await subject.received?.(child);
    call.open();
    expect((await child.last()).count("Only packages/api.")).toBe(1);
    expect((await parent.last()).count("The child's notes.")).toBe(1);
  });

  test("a model that refuses it fails the task, in the provider's words", async () => {
    const task = await subject.start(() => ({ refuse: { status: 400, message: "Out of credit" } }));
    expect((await task.reach("failed")).error).toContain("Out of credit");
  });

  test("signed out, it fails with a reason", async () => {
    await subject.setUp(false);
    onTestFinished(() => subject.setUp(true));
    const task = await subject.start(({ headers }) =>
      headers.authorization ? {} : { refuse: { status: 401, message: "No key" } },
    );
    expect((await task.reach("failed")).error).toMatch(agent.signedOut);
  });
}
