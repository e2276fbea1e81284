import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { Gate } from "@/test/support/gate";
import type { ScriptedCall } from "@/test/support/model";
import { ROOT } from "@/test/support/process";
import { ownRig } from "@/test/support/use-rig";

const example = (name: string, files?: Record<string, string>) =>
  ownRig({
    files,
    config: () => parse(readFileSync(join(ROOT, "examples", name, "tiller.yaml"), "utf8")) as Record<string, unknown>,
  });

const lead = { agent: "lead" };
const waitFor = (name: string, timeout?: number): ScriptedCall => ["wait_tasks", { task_ids: [name], timeout }];

test("narrow-a-search: the lead steers on the scout's early progress, and the scout keeps its findings", async () => {
  const rig = await example("narrow-a-search", { "api/pay.ts": "retry(charge)", "docs/faq.md": "retry later" });
  const gate = new Gate();
  const scout = rig.plan([
    {
      calls: [
        ["grep", { pattern: "retry\\(" }],
        ["report_progress", { message: "The calls are under api/." }],
      ],
    },
    { gate, calls: [["list_files"]] },
    { text: "api/pay.ts:1" },
  ]);
  const task = await rig.start(
    [
      { calls: [scout.spawn("async", { subagent_type: "scout", name: "scout" }), waitFor("scout", 0.01)] },
      () => gate.reached.then(() => ({ calls: [["check_task", { task_id: "scout" }]] })),
      ({ results }) => ({
        calls: [
          [
            "send_message_to_subagent",
            { task_id: "scout", message: `Look only in ${/under (\S+)\./.exec(results.at(-1) ?? "")?.[1]}` },
          ],
        ],
      }),
      () => (gate.open(), { calls: [waitFor("scout")] }),
    ],
    lead,
  );
  expect((await task.last()).results.at(-1)).toContain("api/pay.ts:1");
  const last = await scout.last();
  expect([last.count("Look only in api/"), last.results[0]]).toEqual([1, "api/pay.ts:1:retry(charge)"]);
});

test("wrap-up-near-a-budget: the warning wakes the lead, and the write-up comes in under the limit", async () => {
  const rig = await example("wrap-up-near-a-budget");
  const wrapped = new Gate();
  const researcher = rig.plan((request) => {
    if (request.count("Wrap up now")) return { text: "What I have." };
    return { calls: [["list_files"]], ...(request.count("budget rule") ? { gate: wrapped } : { tokens: 20_000 }) };
  });
  const task = await rig.start(
    [
      {
        calls: [researcher.spawn("async", { subagent_type: "researcher", name: "researcher" }), waitFor("researcher")],
      },
      { calls: [["soft_cancel_task", { task_id: "researcher" }]] },
      () => (wrapped.open(), { calls: [waitFor("researcher")] }),
    ],
    lead,
  );
  expect((await task.last()).results.at(-1)).toMatch(/wrapped up early[^]*What I have\./);
  expect([task.requests[1]?.count("of a limit of 100,000 tokens"), await task.questions()]).toEqual([1, []]);
});

test("push-a-constraint: every worker reads the person's words once", async () => {
  const rig = await example("push-a-constraint");
  const gate = new Gate();
  const workers = [1, 2, 3].map(() => rig.plan([{ gate, calls: [["list_files"]] }]));
  const task = await rig.start(
    [
      {
        calls: [
          ...workers.map((worker) => worker.spawn("async")),
          ["wait_tasks", { task_ids: workers.map(({ key }) => key) }],
        ],
      },
      ({ userText }) => ({ calls: [["broadcast_to_subagents", { message: userText.split("\n").at(-1) }]] }),
      () => (gate.open(), {}),
    ],
    lead,
  );
  await Promise.all(workers.map((worker) => worker.request(1)));
  await task.send("The auth module is frozen.");
  for (const worker of workers)
    expect([(await worker.last()).count("The auth module is frozen."), await worker.receipts()]).toEqual([
      1,
      ["delivered in 2"],
    ]);
  await task.reach("completed");
});
