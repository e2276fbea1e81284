import { expect, test } from "vitest";
import { inTurn } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { background, sleepers } from "@/test/support/processes";
import { ask } from "@/test/support/rig";
import { join } from "@/test/support/team";
import { ownRig } from "@/test/support/use-rig";

test("the configuration is not replaced under a command whose sandbox covers it", async () => {
  const rig = await ownRig();
  const owner = await join(rig, "Second owner", "owner");
  const choose = () => owner.api("POST", "/default-model", { model: "test:listed" });
  const task = await rig.start(inTurn([background("touch started; sleep 7301"), ask("Go on?")]));
  await task.answer({ decision: "allow" });
  await until("the command", () => sleepers(7301) === 1);
  expect((await choose()).body.error?.message).toMatch(/^Nothing was saved. An agent’s command is running/);
  const withKey = { name: "keyed", address: (await rig.model.server).url, key: "dummy-key-0123456789" };
  expect((await owner.api("POST", "/providers", withKey)).body.error?.message).toMatch(/is running .*\/\.env\./);

  await task.control("cancel");
  await until("the change to be saved", async () => (await choose()).status === 200);
});
