import { expect, test } from "vitest";
import { Gate } from "@/test/support/gate";
import type { Reply } from "@/test/support/model";
import { noopCall, type ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";
import type { Refusal } from "@/test/support/wire/vendors";

const rig = sharedRig({
  agents: [{ name: "hasty", max_retries: 1, retry_initial_delay: 0.01 }],
  config: (url) => ({
    providers: {
      test: { type: "openai-compatible", base_url: url },
      ...Object.fromEntries(["anthropic", "openai", "google"].map((type) => [type, { type, base_url: url }])),
    },
  }),
});

/** When each of a task's waits began and was to end, in milliseconds. */
async function waitsOf(task: ScriptedTask) {
  return (await task.events()).flatMap((event) =>
    event.type === "request.failed" ? { from: Date.parse(event.at), to: Date.parse(event.retryAt) } : [],
  );
}

const slowDown = (seconds: number): Reply => ({
  refuse: { status: 429, message: "Slow down", headers: { "retry-after": String(seconds) } },
});

test("rate limits and overloads, also inside a stream, are waited out and use up no retry", async () => {
  const overloaded = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
  const script = [
    ...[429, 529, 503].map((status) => ({ refuse: { status } })),
    { breakOff: overloaded },
    { text: "At last." },
  ];
  const task = await rig.start(script, { model: "anthropic:claude-sonnet-4-5" });
  expect((await task.reach("completed")).result).toBe("At last.");
});

test("an agent's own max_retries still holds", async () => {
  const task = await rig.start(() => ({ refuse: { status: 529 } }), { agent: "hasty", model: "test:overloaded" });
  expect((await task.reach("failed")).error).toMatch(/answered 529.*Tried 2 times\./);
});

test.each<[string, Refusal, number]>([
  [
    "google:gemini-3-pro-preview",
    {
      status: 429,
      message: "You exceeded your current quota, please check your plan and billing details.",
      error: { details: [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "36s" }] },
    },
    36,
  ],
  [
    "openai:gpt-5",
    { status: 429, message: "Rate limit reached on requests per min. Please try again in 1m2.5s." },
    62.5,
  ],
])("%s is waited for as long as its body says", async (model, refuse, seconds) => {
  const task = await rig.start([{ refuse }], { model });
  await task.waitsWith(/Will retry/);
  expect((await waitsOf(task)).map(({ from, to }) => to - from)).toEqual([seconds * 1000]);
});

test("an account with no credit is tried once", async () => {
  const refuse = { status: 429, message: "You exceeded your current quota.", error: { code: "insufficient_quota" } };
  const task = await rig.start(() => ({ refuse }), { model: "openai:gpt-5-mini" });
  expect((await task.reach("failed")).error).toContain("credit or quota is used up");
  expect(task.requests).toHaveLength(1);
});

test("other tasks on a busy model wait, say why, and are given turns of their own", async () => {
  const model = "test:shared";
  const first = await rig.start([slowDown(600)], { model });
  await first.waitsWith(/Will retry/);
  const others = [await rig.start([], { model }), await rig.start([], { model })];
  for (const other of others)
    await other.waitsWith(/is busy, so this task waits its turn\. It answered 429: Slow down/);
  expect(others.flatMap(({ requests }) => requests)).toEqual([]);
  const [one = 0, two = 0, three = 0] = (await Promise.all([first, ...others].map(waitsOf))).flat().map(({ to }) => to);
  expect(Math.min(two - one, three - two)).toBeGreaterThan(200);

  // Another model is not held, and nor is an agent that counts its own attempts.
  await (await rig.start([], { model: "test:free" })).reach("completed");
  await (await rig.start([], { model, agent: "hasty" })).reach("completed");
  // That the provider took a request ends the wait.
  await (await rig.start([], { model })).reach("completed");
});

test("a task that waited comes back by itself, and a request from before the limit does not end the wait", async () => {
  const model = "test:brief";
  const slow = new Gate();
  const earlier = await rig.start([() => slow.pass().then(() => ({ calls: [noopCall] }))], { model });
  await slow.reached;
  const refused = await rig.start([slowDown(2)], { model });
  await refused.waitsWith(/Will retry/);
  slow.open();
  expect((await earlier.last()).at - (await refused.request(1)).at).toBeGreaterThan(1990);
  await refused.reach("completed");
});

test.each<[string, Refusal]>([
  ["Groq", { status: 400, message: "Please reduce the length of the messages or completion." }],
  [
    "xAI",
    {
      status: 400,
      body: {
        code: "Client specified an invalid argument",
        error: "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
      },
    },
  ],
  ["a gateway", { status: 400, message: "Bad request", error: { code: "context_length_exceeded" } }],
])("an overflow as %s words it brings a summary", async (_, refuse) => {
  const task = await rig.start([{ calls: [noopCall] }, { calls: [noopCall] }, { refuse }, { text: "The summary." }]);
  expect((await task.last()).userText).toContain("The summary.");
});
