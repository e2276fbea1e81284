import { afterAll, expect, onTestFinished, test } from "vitest";
import { listen } from "@/test/support/http";
import type { ScriptedCall } from "@/test/support/model";
import { LOOPBACK_NAMES } from "@/test/support/proxy";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  env: LOOPBACK_NAMES,
  config: () => ({ permissions: { allow: ["*", "network(*.open.invalid:*)"], deny: ["network(shut.open.invalid)"] } }),
  agents: [{ name: "hasty", tools: ["*"], ask_timeout_seconds: 0.2 }],
});

let hits = 0;
const site = await listen(async (_, response) =>
  response.writeHead(200, { "content-type": "text/plain" }).end(`Hit ${(hits += 1)}`),
);
afterAll(() => site.close());
const { port } = new URL(site.url);
const fetchFrom = (name: string): ScriptedCall => ["web_fetch", { url: `http://${name}:${port}/` }];

test("a host gets one question in a run, which outlasts a crash, and whose answer holds for that run alone", async () => {
  const script = [{ calls: [fetchFrom("127.0.0.1"), fetchFrom("0x7f.1")] }];
  const child = rig.plan(script);
  const parent = await rig.start([...script, { calls: [child.spawn("sync")] }], { approvals: "auto" });
  expect((await parent.question()).proposal).toMatchObject({ tool: "network", detail: `127.0.0.1:${port}` });
  await rig.restart("SIGKILL");
  expect(hits).toBe(0);
  await parent.answer({ decision: "allow" });
  expect((await parent.last()).count(`127.0.0.1:${port} is allowed now`)).toBe(1);
  expect([hits, (await parent.questions()).length, await child.questions()]).toEqual([4, 1, []]);

  const other = await rig.start([...script, ...script]);
  await other.answer({ decision: "deny", text: "Not ours." });
  const last = await other.last();
  expect([
    hits,
    last.count("denied it for this run"),
    last.count("Not ours."),
    (await other.questions()).length,
  ]).toEqual([4, 4, 1, 1]);
});

test("an allowed name does not open the private address that it leads to, and a denied one asks nobody", async () => {
  const before = hits;
  const task = await rig.start([{ calls: [fetchFrom("shut.open.invalid")] }, { calls: [fetchFrom("a.open.invalid")] }]);
  const { id, proposal } = await task.question();
  expect(proposal).toMatchObject({
    subject: `127.0.0.1:${port}`,
    why: "a.open.invalid leads to this private address.",
  });
  const wildcard = { decision: "allow", rule: "network(127.*:*)" };
  expect([await rig.refusal("POST", `/questions/${id}/answer`, wildcard), hits]).toEqual(["400 invalid_input", before]);
  await task.answer({ decision: "allow" });
  expect((await task.last()).results).toEqual([expect.stringContaining("rules deny"), expect.stringContaining("Hit")]);
});

test("a person's no outranks a wider rule that follows it", async () => {
  const steps = ["a", "b", "a"].map((name) => ({ calls: [fetchFrom(`${name}.new.invalid`)] }));
  const task = await rig.start(steps);
  await task.answer({ decision: "deny" });
  await task.answer({ decision: "allow", rule: "network(*.new.invalid:*)", ruleScope: "run" });
  await task.answer({ decision: "allow" });
  expect((await task.last()).results).toEqual(
    ["denied it", "Hit", "denied it"].map((text) => expect.stringContaining(text)),
  );
});

test("a host that is added to sandbox.allowed_domains has its open question answered", async () => {
  const task = await rig.start([{ calls: [fetchFrom("127.0.0.1")] }]);
  await task.question();
  await rig.configure({ sandbox: { allowed_domains: ["127.0.0.1"] } });
  onTestFinished(() => rig.configure());
  expect((await task.last()).results).toEqual([expect.stringContaining("Hit")]);
});

test("a question about a host expires as any approval does", async () => {
  const task = await rig.start([{ calls: [fetchFrom("new.invalid")] }], { agent: "hasty" });
  expect((await task.last()).results).toEqual([expect.stringContaining("Nobody has allowed it")]);
  expect((await task.questions()).map(({ status }) => status)).toEqual(["expired"]);
});
