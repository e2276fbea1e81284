import { expect, test } from "vitest";
import { acpAgents } from "@/test/support/acp";
import type { ScriptedCall } from "@/test/support/model";
import { sharedRig } from "@/test/support/use-rig";

// `rig.configure` only saves the file. Nothing tells the server to read it again.

const rig = sharedRig({ moreAgents: acpAgents({ coder: [] }) });

const remove: ScriptedCall = ["permit", { kind: "execute", title: "Remove", rawInput: { command: "rm a.txt" } }];
const denyRemoving = () => rig.configure({ permissions: { deny: ["shell(rm *)"] } });

test("an allow rule saved while a model replies holds for that reply's call", async () => {
  const { call } = rig.lab.deploy();
  const allow = () => rig.configure({ permissions: { allow: ["lab__deploy"] } }).then(() => ({ calls: [call] }));
  expect((await (await rig.start([allow])).last()).results).toEqual(["Deployed."]);
});

test("a deny rule saved while an ACP agent works holds for its next call", async () => {
  await rig.configure();
  const task = await rig.start([() => denyRemoving().then(() => ({ calls: [remove] }))], { agent: "coder" });
  expect((await task.last()).results).toEqual([expect.stringContaining("reject_once")]);
});

test("a deny rule saved while an ACP agent's call waits for approval outranks the answer", async () => {
  await rig.configure();
  const task = await rig.start([{ calls: [remove] }], { agent: "coder" });
  await task.question();
  await denyRemoving();
  await task.answer({ decision: "allow" });
  expect((await task.last()).results).toEqual([expect.stringContaining("reject_once")]);
});
