import { expect, test } from "vitest";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

test("an MCP call waits for a person, who sees its input, and the first answer wins", async () => {
  const deploy = rig.lab.deploy();
  const task = await rig.start([{ calls: [deploy.call] }]);
  const question = await task.question();
  expect(question).toMatchObject({
    kind: "approval",
    to: "people",
    proposal: { tool: "lab__deploy", detail: expect.stringContaining('"gate"') },
  });
  const path = `/questions/${question.id}/answer`;
  expect(await rig.refusal("POST", path, { text: "yes" })).toBe("400 invalid_input");
  const replies = await Promise.all(["allow", "deny"].map((decision) => rig.api("POST", path, { decision })));
  expect(replies.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 409]);
  await task.reach("completed");
  expect(deploy.arrivals).toBe(replies[0]?.status === 200 ? 1 : 0);
});

test("an allowed call starts while another of the same reply still runs", async () => {
  const slow = rig.lab.gate("Slow.");
  const deploy = rig.lab.deploy();
  const task = await rig.start([{ calls: [slow.call, deploy.call] }]);
  await task.answer({ decision: "allow" });
  await deploy.reached;
  slow.open();
  expect((await task.last()).results).toEqual(["Slow.", "Deployed."]);
});

test("a long result is cut for the model with a mark, and kept whole for people", async () => {
  const output = "é".repeat(100_000);
  const tool = rig.lab.gate(output);
  tool.open();
  const task = await rig.start([{ calls: [tool.call] }]);
  const [result = ""] = (await task.last()).results;
  expect([
    Buffer.byteLength(result) <= 50 * 1024,
    result.endsWith("é\n[Cut here: the whole is 200000 bytes.]"),
  ]).toEqual([true, true]);
  const finished = (await task.events()).find(({ type }) => type === "call.finished");
  expect(await rig.ok("GET", await task.path(`/outputs/${finished?.seq}`))).toEqual({ output });
});

test("agents cannot read the data folder", async () => {
  const task = await rig.start([
    {
      calls: [
        ["read_file", { path: ".tiller/secret" }],
        ["list_files", { glob: "**" }],
      ],
    },
  ]);
  expect((await task.last()).results).toEqual([expect.stringContaining("Tiller's own data"), "tiller.yaml"]);
});
