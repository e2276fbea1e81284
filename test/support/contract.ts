import { expect, test } from "vitest";
import type { Abilities } from "@/server/core/vocabulary";
import { Gate, until } from "./gate";
import type { Reply, Request, Script } from "./model";
import { isRunning } from "./process";
import type { ScriptedTask, Rig } from "./rig";
import { RUNS_ALL } from "./thorough";

/** A reply with one call, which waits at the gate and then gives its output. */
export type GatedCall = Gate & { reply: Reply };

/** One kind of task, as the contract drives it. The tests of a member that is left out are not registered. */
export type Subject = {
  /** The server that the tests share. One of them kills and restarts it. */
  rig: Rig;
  can: Abilities;
  /** Each test starts a large program, so the variants of a test run only with `TESTS=all`. */
  isSlow?: boolean;
  start(script: Script): Promise<ScriptedTask>;
  gated(output: string): GatedCall;
  /** A call that needs approval. */
  guarded?(output: string): GatedCall;
  /** Even a `gated` call needs approval, which the tests give. */
  alwaysAsks?: boolean;
  /** Its calls reach the log only as text, in one reply with the rest of their turn. */
  hidesCalls?: boolean;
  /** A cancel takes effect only once the running call has ended. */
  stopsBetweenSteps?: boolean;
  ask?(question: string, choices: string[]): Reply;
  /** Resolves once the agent itself has the messages sent so far, if it takes them while it works. */
  received?(task: ScriptedTask): Promise<void>;
  /** The agent's processes and its commands', while a call waits at its gate. */
  processes?(task: ScriptedTask): number[] | Promise<number[]>;
};

/** Registers what every driver must do, for the abilities that it declares. */
/** A test that a quicker agent also passes on the same driver. */
const variantOn = ({ isSlow }: Subject) => test.skipIf(isSlow && !RUNS_ALL);

export function contract(subject: Subject): void {
  work(subject);
  if (subject.can.steer) messages(subject);
  questions(subject);
  control(subject);
}

/** Resolves once the task's call waits at its gate. */
export async function arrive({ alwaysAsks }: Subject, task: ScriptedTask, call: Gate): Promise<void> {
  if (alwaysAsks) await task.answer({ decision: "allow" });
  await until("the call to start", () => call.arrivals > 0);
}

async function steer(subject: Subject, task: ScriptedTask, ...texts: string[]): Promise<void> {
  for (const text of texts) await task.send(text);
  await subject.received?.(task);
}

const statuses = async (task: ScriptedTask): Promise<string[]> => (await task.messages()).map(({ status }) => status);

const allText = (request: Request): string => request.items.map((item) => ("text" in item ? item.text : "")).join("\n");

/** The final receipt of a message that was sent while the agent worked, and that it read. */
const read = ({ can }: Subject): string => (can.confirm ? "delivered" : "unconfirmed");

const ended = (pids: number[]) => until(`the end of ${pids.join(", ")}`, () => !pids.some(isRunning));

function work(subject: Subject): void {
  test("its text and calls reach the log, its last reply is the result, and it declares what it can do", async () => {
    const call = subject.gated("Found three.");
    const task = await subject.start([{ ...call.reply, reasoning: "Let me see." }, { text: ["All ", "done."] }]);
    await arrive(subject, task, call);
    expect(await task.task()).toMatchObject({ status: "running", can: subject.can });
    call.open();
    expect((await task.last()).count("Found three.")).toBe(1);
    expect([task.requests.length, call.arrivals]).toEqual([2, 1]);
    expect((await task.task()).result).toMatch(subject.hidesCalls ? /All done\.$/ : /^All done\.$/);

    const events = await task.events();
    const replies = JSON.stringify(events.flatMap((event) => (event.type === "reply.recorded" ? event.parts : [])));
    expect(replies.match(/Working\.|All done\./g)).toEqual(["Working.", "All done."]);
    if (subject.hidesCalls) expect(JSON.stringify(events)).toContain("Found three.");
    else
      expect(events.filter(({ type }) => type === "call.finished")).toMatchObject([
        { outcome: "ok", output: expect.stringContaining("Found three.") },
      ]);
  });
}

function messages(subject: Subject): void {
  const { can } = subject;
  const route = { step: "in the very next request", approval: "at the next approval", turn: "when the turn ends" };

  test(`a message sent during a call is read ${route[can.steer ?? "turn"]}, once, with the work so far`, async () => {
    const call = subject.gated("Found three.");
    const gate = new Gate();
    const next = can.steer === "approval" ? subject.guarded?.("Never.") : undefined;
    const before = can.steer === "step" ? [] : [next?.reply ?? { text: "First answer." }];
    const task = await subject.start([call.reply, ...before, { text: ["Steered", "."], gate }]);
    await arrive(subject, task, call);
    await steer(subject, task, "Only packages/api.");
    expect(await statuses(task)).toEqual([
      expect.stringMatching(can.confirm ? /^(queued|sent)$/ : /^(queued|sent|unconfirmed)$/),
    ]);
    call.open();
    await until("the request with the message", () => gate.arrivals);
    expect(await statuses(task)).not.toContain("delivered");
    gate.open();

    const last = await task.last();
    expect(task.requests.map((each) => each.count("Only packages/api."))).toEqual([0, ...before.map(() => 0), 1]);
    expect(allText(last)).toMatch(/Do the work\..*Working\..*Found three\..*message from Owner.*Only packages\/api\./s);
    expect([call.arrivals, next?.arrivals ?? 0, (await task.task()).result]).toEqual([1, 0, "Steered."]);
    expect(await statuses(task)).toEqual([read(subject)]);
  });

  test("a message during the last reply earns another step", async () => {
    const gate = new Gate();
    const task = await subject.start([{ text: ["Dra", "ft."], gate }, { text: "Final." }]);
    await until("the reply", () => gate.arrivals, 60);
    await steer(subject, task, "Add a summary.");
    gate.open();
    const last = await task.last();
    expect([last.number, last.count("Add a summary."), (await task.task()).result]).toEqual([2, 1, "Final."]);
    expect(allText(last)).toMatch(/Draft\..*Add a summary\./s);
    expect(await statuses(task)).toEqual([read(subject)]);
    expect(await subject.rig.refusal("POST", await task.path("/messages"), { text: "Late." })).toBe(
      "409 task_finished",
    );
  });

  variantOn(subject)("several messages are each read once, in the order accepted", async () => {
    const call = subject.gated("Found three.");
    const task = await subject.start([call.reply]);
    await arrive(subject, task, call);
    const texts = ["<one>", "<two>", "<three>"];
    await steer(subject, task, ...texts);
    call.open();
    expect(allText(await task.last()).match(/<(one|two|three)>/g)).toEqual(texts);
    expect(await statuses(task)).toEqual(texts.map(() => read(subject)));
  });

  variantOn(subject)("a message for after the turn waits for the answer", async () => {
    const call = subject.gated("Found three.");
    const task = await subject.start([call.reply, { text: "First answer." }]);
    await arrive(subject, task, call);
    await task.send("Then write notes.", "after_turn");
    call.open();
    await task.reach("completed");
    expect(task.requests.map((each) => each.count("Then write notes."))).toEqual([0, 0, 1]);
  });

  test(can.interrupt ? "now cuts a call short, and keeps the work before it" : "now leaves a call alone", async () => {
    const first = subject.gated("Found three.");
    const second = subject.gated("Found four.");
    const task = await subject.start([first.reply, second.reply]);
    await arrive(subject, task, first);
    first.open();
    await arrive(subject, task, second);
    await steer(subject, task, "Nearly enough.");
    await task.send("Enough.", "now");
    if (!can.interrupt) {
      await subject.received?.(task);
      second.open();
    }
    const last = await task.last();
    const counts = ["Found three.", "Found four.", "Nearly enough.", "Enough."].map((text) => last.count(text));
    expect(counts).toEqual([1, can.interrupt ? 0 : 1, 1, 1]);
    expect(await statuses(task)).toEqual([read(subject), expect.stringMatching(`^(delivered|${read(subject)})$`)]);
  });
}

function questions(subject: Subject): void {
  const guarded = subject.guarded?.bind(subject);
  const ask = subject.ask?.bind(subject);

  if (guarded) {
    test("a call waits for approval, and a message sent meanwhile does not answer for it", async () => {
      const call = guarded("Deployed.");
      call.open();
      const task = await subject.start([call.reply]);
      expect(await task.question()).toMatchObject({ kind: "approval", to: "people" });
      if (subject.can.steer) await task.send("Mind the cache.");
      expect([(await task.task()).status, call.arrivals]).toEqual(["waiting_for_answer", 0]);
      await task.answer({ decision: "allow" });
      const last = await task.last();
      expect([call.arrivals, last.count("Deployed.")]).toEqual([1, 1]);
      expect(last.count("Mind the cache.")).toBe(subject.can.steer ? 1 : 0);
    });

    test.for(subject.isSlow && !RUNS_ALL ? ["Not on a Friday."] : ["Not on a Friday.", undefined])(
      "a denied call never runs, and the agent goes on (%s)",
      async (text) => {
        const call = guarded("Deployed.");
        call.open();
        const task = await subject.start([call.reply]);
        await task.answer({ decision: "deny", text });
        const last = await task.last();
        expect([call.arrivals, (await task.task()).result]).toEqual([0, "Done."]);
        expect(last.count("Not on a Friday.")).toBe(text && subject.can.steer ? 1 : 0);
        expect((await task.events()).filter(({ type }) => type === "call.finished")).toMatchObject([
          { outcome: "denied" },
        ]);
      },
    );

    variantOn(subject)("cancel closes an open approval, and its call never runs", async () => {
      const call = guarded("Deployed.");
      const task = await subject.start([call.reply]);
      await task.question();
      await task.control("cancel");
      await task.reach("cancelled");
      expect([call.arrivals, await task.questions()]).toMatchObject([0, [{ status: "cancelled" }]]);
    });
  }

  if (ask)
    test.for(["Blue", "Something greener"])("its question reaches people, and it reads the answer %s", async (text) => {
      const task = await subject.start([ask("Which colour?", ["Red", "Blue"])]);
      expect(await task.question()).toMatchObject({
        kind: "question",
        text: expect.stringContaining("Which colour?"),
        choices: expect.arrayContaining(["Red", "Blue"]),
      });
      await task.answer({ text });
      expect((await task.last()).results).toEqual([expect.stringContaining(text)]);
    });
}

function control(subject: Subject): void {
  const { rig, can } = subject;
  const refusal = async (task: ScriptedTask, verb: string, body = {}) =>
    rig.refusal("POST", await task.path(`/${verb}`), body);

  if (can.pause)
    test("pause stops it at the next step, and resuming adds nothing", async () => {
      const call = subject.gated("Found three.");
      const task = await subject.start([call.reply]);
      await arrive(subject, task, call);
      await task.control("pause");
      call.open();
      await until("the pause", async () => (await task.task()).activity.text.startsWith("Paused by"));
      expect(task.requests).toHaveLength(1);
      await task.control("resume");
      expect((await task.last()).texts("user")).toEqual((await task.request(1)).texts("user"));
    });

  if (can.stop !== false)
    test("cancel ends the agent and its commands, and a message that it never read is not delivered", async () => {
      const call = subject.gated("Found three.");
      const task = await subject.start([call.reply]);
      await arrive(subject, task, call);
      const pids = await subject.processes?.(task);
      if (can.steer) await steer(subject, task, "Too late.");
      await task.control("cancel");
      if (subject.stopsBetweenSteps) {
        await subject.received?.(task);
        call.open();
      }
      await task.reach("cancelled");
      if (pids) {
        expect(pids.length).toBeGreaterThan(1);
        await ended(pids);
      }
      call.open();
      expect(task.requests).toHaveLength(1);
      if (can.steer) expect(await statuses(task)).toEqual([expect.stringMatching(/^(undelivered|unconfirmed)$/)]);
    });

  test("after kill -9 it carries on, or fails with a reason, and no call runs twice", async () => {
    const first = subject.gated("Found three.");
    const second = subject.gated("Found four.");
    const task = await subject.start([first.reply, second.reply]);
    await arrive(subject, task, first);
    first.open();
    await arrive(subject, task, second);
    const pids = (await subject.processes?.(task)) ?? [];
    if (can.steer) {
      await steer(subject, task, "Only packages/api.");
      await task.send("Then write notes.", "after_turn");
    }
    await rig.restart();
    if (can.resume) await ended(pids);
    second.open();

    const over = async () => ["completed", "failed"].includes((await task.task()).status);
    await until("the task's end", over, 60);
    const { status, error } = await task.task();
    expect([first.arrivals, second.arrivals]).toEqual([1, 1]);
    if (status === "failed" && !can.resume) return expect(error).toMatch(/\w+ \w+/);
    const last = await task.last();
    expect([last.count(task.prompt), last.count("Found three.")]).toEqual([1, 1]);
    const receipts = (await task.messages()).map((message) => `${message.status} ${last.count(message.text)}`);
    const truthful = expect.stringMatching(can.confirm ? /^delivered 1$/ : /^(delivered 1|unconfirmed [01])$/);
    expect(receipts).toEqual(can.steer ? [truthful, expect.stringMatching(/^(delivered|unconfirmed) 1$/)] : []);
  });

  if (can.resume)
    test("a task that has ended can be continued, with its history", async () => {
      const task = await subject.start([{ text: "First answer." }, { text: "Second answer." }]);
      await task.reach("completed");
      await task.control("continue", { text: "One more thing." });
      const last = await task.last();
      expect(allText(last).match(/Do the work|First answer|One more thing/g)).toEqual([
        "Do the work",
        "First answer",
        "One more thing",
      ]);
      expect([(await task.task()).result, await statuses(task)]).toEqual(["Second answer.", ["delivered"]]);
      expect(JSON.stringify(await task.events()).match(/First answer/g)).toHaveLength(1);
    });

  if (can.resume)
    variantOn(subject)(
      "continued after a cancel, it has its finished work, and no message that was undelivered",
      async () => {
        const first = subject.gated("Found three.");
        const second = subject.gated("Found four.");
        const task = await subject.start([first.reply, second.reply]);
        await arrive(subject, task, first);
        first.open();
        await arrive(subject, task, second);
        await steer(subject, task, "Too late.");
        await task.control("cancel");
        await task.reach("cancelled");
        await task.control("continue", { text: "One more thing." });
        const last = await task.last();
        for (const text of [task.prompt, "Found three.", "One more thing."]) expect(last.count(text), text).toBe(1);
        const [late] = await statuses(task);
        expect(late === "unconfirmed" || `${late} ${last.count("Too late.")}`).toBeOneOf([true, "undelivered 0"]);
      },
    );

  const lacking = { messages: !can.steer, pause: !can.pause, cancel: can.stop === false, continue: !can.resume };
  const verbs = Object.entries(lacking).flatMap(([verb, lacks]) => (lacks ? verb : []));
  if (verbs.length > 0)
    variantOn(subject)(`what it does not declare is refused: ${verbs.join(", ")}`, async () => {
      const gate = new Gate();
      const task = await subject.start([{ text: ["Do", "ne."], gate }]);
      await until("the reply", () => gate.arrivals, 60);
      for (const verb of verbs.filter((each) => each !== "continue"))
        expect(await refusal(task, verb, verb === "messages" ? { text: "Hello." } : {})).toBe("409 unsupported");
      gate.open();
      await task.reach("completed");
      if (lacking.continue) expect(await refusal(task, "continue", { text: "Again." })).toBe("409 unsupported");
    });
}
