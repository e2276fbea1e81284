import { expect, test, vi } from "vitest";
import { Access } from "@/server/auth/access";
import type { Message, Page, Task } from "@/server/core/shapes";
import { Bus } from "@/server/live/bus";
import { Gate, until } from "@/test/support/gate";
import { TOKEN } from "@/test/support/process";
import { ask, noopCall } from "@/test/support/rig";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const MIB = 2 ** 20;

// Past this heap the server dies, and past the tests' timeout they fail.
const rig = sharedRig({ env: { NODE_OPTIONS: "--max-old-space-size=256" } });

test("a prompt, a message and an answer may be 1 MiB, and not a byte more", async () => {
  const planned = rig.plan([{ calls: [ask("Go?")] }]);
  const prompt = planned.prompt.padEnd(MIB, "p");
  expect(await rig.refusal("POST", "/tasks", { agent: "worker", prompt: `${prompt}p` })).toBe("413 too_large");
  await rig.ok("POST", "/tasks", { agent: "worker", prompt });
  // A control character takes six bytes of JSON, so this is the largest body that a valid text can make.
  const text = "\u0001".repeat(MIB);
  for (const path of [await planned.path("/messages"), `/questions/${(await planned.question()).id}/answer`]) {
    expect(await rig.refusal("POST", path, { text: `${text}x` })).toBe("413 too_large");
    await rig.ok("POST", path, { text });
  }
  expect((await planned.last()).userText).toContain(text);
});

test("queued text is bounded in all, and so is a broadcast", async () => {
  const task = await rig.start([{ calls: [ask("Go?")] }]);
  await task.question();
  const text = "x".repeat(MIB);
  for (let sent = 0; sent < 16; sent += 1) await task.send(text);
  expect(await rig.refusal("POST", await task.path("/messages"), { text: "One more." })).toBe("429 limit_reached");
  expect(await rig.refusal("POST", "/broadcasts", { text, taskIds: Array.from({ length: 33 }, String) })).toBe(
    "413 too_large",
  );

  const page = await rig.ok<Page<Message>>("GET", await task.path("/messages"));
  expect([
    page.items.length,
    (await task.messages()).length,
    (await task.events()).filter(({ type }) => type === "message.queued").length,
  ]).toEqual([4, 16, 16]);
  await task.control("cancel");
});

test("32 tasks work at once, and a list of large ones comes in small pages", async () => {
  const gate = new Gate();
  const planned = rig.plan(() => ({ gate }));
  for (let made = 0; made < 100; made += 1)
    await rig.ok("POST", "/tasks", { agent: "worker", prompt: planned.prompt.padEnd(made < 32 ? 0 : MIB, "p") });
  await planned.request(32);
  const pending = await rig.list<Task>("/tasks?status=pending");
  expect([
    pending.length,
    gate.arrivals <= 32,
    (await rig.ok<Page<Task>>("GET", "/tasks?status=pending")).items.length,
  ]).toEqual([68, true, 4]);
  for (const { id } of pending) await rig.ok("POST", `/tasks/${id}/cancel`);
  for (const { id } of pending) await rig.ok("DELETE", `/tasks/${id}`);
  gate.open();
});

test("a task stops for a question after 500 steps", async () => {
  const task = await rig.start(() => ({ calls: [noopCall] }));
  await until("500 steps", () => task.requests.length === 500, 50);
  expect([(await task.question()).text, task.requests.length]).toEqual([
    "Used 500 steps of a limit of 500 steps.",
    500,
  ]);
  await task.control("cancel");
});

test("10 MiB of a result is stored, with the cut marked", async () => {
  const tool = rig.lab.gate("x".repeat(12 * MIB));
  tool.open();
  const task = await rig.start([{ calls: [tool.call] }]);
  await task.reach("completed");
  const { seq } = (await task.events()).find(({ type }) => type === "call.finished") ?? {};
  const { output } = await rig.ok<{ output: string }>("GET", await task.path(`/outputs/${seq}`));
  expect([output.length, output.endsWith(`[Cut here: the whole is ${12 * MIB} bytes.]`)]).toEqual([10 * MIB, true]);
});

test("a reply with 500 calls gets every result, 64 at a time", async () => {
  const tool = rig.lab.gate("Done.");
  const running = resultsOf(
    rig,
    Array.from({ length: 500 }, () => tool.call),
  );
  await until("the first calls", () => tool.arrivals >= 64);
  await rig.ok("GET", "/health");
  expect(tool.arrivals).toBe(64);
  tool.open();
  expect(await running).toEqual(Array(500).fill("Done."));
});

test("one credential gets 1,000 requests in a second", async () => {
  vi.useFakeTimers();
  const access = new Access({
    bus: new Bus(),
    people: { get: () => null },
    config: () => ({ ownerToken: TOKEN }),
  } as never);
  const codeOfNext = async () =>
    (await access.identify(new Headers({ authorization: `Bearer ${TOKEN}` }), false)).error?.code;
  const codes = await Promise.all(Array.from({ length: 1001 }, codeOfNext));
  vi.advanceTimersByTime(1001);
  codes.push(await codeOfNext());
  vi.useRealTimers();
  expect(codes.slice(999)).toEqual([undefined, "limit_reached", undefined]);
});
