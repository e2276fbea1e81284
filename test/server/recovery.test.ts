import { expect, test } from "vitest";
import { Gate } from "@/test/support/gate";
import { ServerProcess } from "@/test/support/process";
import { ask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({ fakeClock: true });

test.each(["SIGKILL", "SIGTERM"] as const)(
  "after %s, every kind of wait carries on, and nothing happens twice",
  async (signal) => {
    const tool = rig.lab.gate();
    const first = rig.lab.gate();
    const deploy = rig.lab.deploy();
    const gate = new Gate();
    const inTool = await rig.start([{ calls: [tool.call] }]);
    const streaming = await rig.start([{ calls: [first.call] }, { gate }]);
    const approving = await rig.start([{ calls: [deploy.call] }]);
    const child = rig.plan([{ calls: [ask("Proceed?")] }, { text: "Child result." }]);
    const parent = await rig.start([{ calls: [child.spawn("sync")] }]);
    await Promise.all([tool.reached, first.reached, approving.question(), child.question()]);
    await Promise.all([inTool.send("Queued before."), streaming.send("Sent before.")]);
    first.open();
    await gate.reached;

    expect(await rig.server.stop(signal)).toBe(signal === "SIGTERM" ? 0 : null);
    await rig.server.start();
    await Promise.all([approving.answer({ decision: "allow" }), child.answer({ text: "Go." })]);

    const afterTool = await inTool.last();
    expect([afterTool.results[0], afterTool.count("Queued before.")]).toEqual([
      expect.stringContaining("outcome is unknown"),
      1,
    ]);
    expect([(await streaming.last()).count("Sent before."), await streaming.receipts()]).toEqual([
      1,
      ["delivered in 2"],
    ]);
    expect((await approving.last()).results).toEqual(["Deployed."]);
    expect((await parent.last()).count("Child result.")).toBe(1);
    expect([tool.arrivals, deploy.arrivals, child.requests.length]).toEqual([1, 1, 2]);
    expect((await streaming.events()).some(({ type }) => type === "task.recovered")).toBe(signal === "SIGKILL");
  },
);

test("a task fails after five crashes in a row with no step completed", async () => {
  const task = await rig.start(() => ({ gate: new Gate() }));
  for (let crash = 1; crash <= 5; crash += 1) {
    await task.request(crash);
    await rig.restart();
  }
  expect((await task.reach("failed")).error).toContain("crashed 5 times in a row");
  expect((await task.events()).filter(({ type }) => type === "request.charged")).toHaveLength(5);
});

test("a deadline outlasts a restart", async () => {
  const child = rig.plan(() => ({ gate: new Gate() }));
  const parent = await rig.start([
    { calls: [child.spawn("async"), ["wait_tasks", { task_ids: [child.key], timeout: 600 }]] },
  ]);
  await parent.waitsWith(/Waiting/);
  await rig.restart();
  await rig.server.skipTime(600);
  expect((await parent.request(2)).results[1]).toContain("ran out of time");
});

test("a second server on the same data folder is refused", async () => {
  await expect(new ServerProcess(rig.folder).start()).rejects.toThrow(/Another Tiller is using the data folder/);
});
