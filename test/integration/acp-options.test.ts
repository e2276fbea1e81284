import { expect, test } from "vitest";
import type { Task } from "@/server/core/shapes";
import { acpAgents } from "@/test/support/acp";
import { until } from "@/test/support/gate";
import type { Reply, ScriptedCall } from "@/test/support/model";
import type { ScriptedTask } from "@/test/support/rig";
import { join } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  moreAgents: acpAgents({
    current: ["options", "loads", "exits"],
    older: ["older-options", "loads", "exits"],
    plain: ["exits"],
  }),
});

/** The agent waits at an approval, so that the test can act in the middle of its turn. */
const waits: Reply = { calls: [["permit", {}]] };
const tellsSettings: Reply = { calls: [["settings"]] };
const switches = (mode: string, asks = false): ScriptedCall => ["switch", { mode, asks }];

const edit = async (task: ScriptedTask, body: object) => rig.api("PATCH", await task.path(), body);

/** Resolves once the agent has answered every choice, and has these values. */
const confirms = (task: ScriptedTask, values: Record<string, string>): Promise<Task> =>
  until(JSON.stringify(values), async () => {
    const seen = await task.task();
    const has = ([id, value]: [string, string]) =>
      seen.agentOptions.some((option) => option.id === id && option.value === value);
    return Object.entries(values).every(has) && seen.agentOptions.every(({ pending }) => pending === null) && seen;
  });

const warnings = async (task: ScriptedTask) =>
  (await task.events())
    .flatMap((event) => (event.type === "warning.reported" ? event.text : []))
    .filter((text) => !text.includes("checkpoint"));

const settingsOf = async (task: ScriptedTask) => JSON.parse((await task.last()).results.at(-1) ?? "") as object;

test.for(["current", "older"])("%s options are shown once confirmed, and hold in a new process", async (agent) => {
  const task = await rig.start([waits, { text: "One." }, tellsSettings], { agent });
  await task.question();
  const { agentOptions, model } = await task.task();
  expect(model).toBe("small");
  expect(agentOptions.find(({ kind }) => kind === "mode")?.values).toEqual([
    { value: "ask", name: "Ask", description: "The ask mode" },
    { value: "plan", name: "Plan", description: "The plan mode" },
    { value: "bypassPermissions", name: "BypassPermissions", description: expect.any(String), widens: true },
  ]);

  // A refusal of one choice leaves the other unmade.
  const { body } = await edit(task, { model: "large", agentOptions: { mode: "wild" } });
  expect(body.error?.message).toBe('The agent offers no "wild" for Mode. It has: ask, plan, bypassPermissions.');
  await edit(task, { model: "retired" });
  await confirms(task, { model: "small" });
  expect(await warnings(task)).toEqual(["Model was not set to Retired. The agent’s answer: That model is retired."]);
  await edit(task, { model: "LARGE" });
  expect((await confirms(task, { model: "large" })).model).toBe("large");
  await task.answer({ decision: "allow" });
  await task.reach("completed");

  expect((await edit(task, { agentOptions: { mode: "plan" } })).body).toMatchObject({
    agentOptions: expect.arrayContaining([expect.objectContaining({ id: "mode", value: "ask", pending: "plan" })]),
  });
  await task.control("continue", { text: "Again." });
  expect(await settingsOf(task)).toMatchObject({ model: "large", mode: "plan" });
  await confirms(task, { model: "large", mode: "plan" });
});

test.for(["current", "older"])("an agent with %s options can narrow its mode, and not widen it", async (agent) => {
  const task = await rig.start(
    [
      { calls: [switches("plan"), ["permit", {}]] },
      { calls: [switches("bypassPermissions"), switches("bypassPermissions", true)] },
      waits,
    ],
    { agent },
  );
  await confirms(task, { mode: "plan" });
  await task.answer({ decision: "allow" });
  await until("the warning", async () => (await warnings(task)).length > 0);
  expect(await warnings(task)).toEqual([expect.stringContaining("put the agent back in Ask, from BypassPermissions")]);
  await confirms(task, { mode: "ask" });

  // The agent's own "always" can be an offer to change its mode.
  await task.answer({ decision: "allow", always: true });
  await task.question();
  await confirms(task, { mode: "bypassPermissions" });
  await task.control("cancel");
});

test("only an owner widens a mode, which holds after a crash, until a deny rule would be escaped", async () => {
  const operator = await join(rig, "Operator", "operator");
  const task = await rig.start(() => waits, { agent: "current" });
  const first = await task.question();
  const widening = { agentOptions: { mode: "bypassPermissions" } };
  expect((await operator.api("PATCH", await task.path(), widening)).status).toBe(403);
  expect((await operator.api("PATCH", await task.path(), { agentOptions: { effort: "high" } })).status).toBe(200);
  await edit(task, widening);
  await confirms(task, { mode: "bypassPermissions", effort: "high" });

  await rig.restart("SIGKILL");
  await until("another approval", async () => (await task.question()).id !== first.id);
  await confirms(task, { mode: "bypassPermissions", effort: "high" });

  await rig.reconfigure({ permissions: { deny: ["shell(git push*)"] } });
  await task.answer({ decision: "allow" });
  await confirms(task, { mode: "ask" });
  expect((await edit(task, widening)).body.error?.message).toContain("Deny rules cover only what the agent asks about");
  await task.control("cancel");
});

test("an agent that offers nothing says so", async () => {
  const task = await rig.start([waits], { agent: "plain" });
  await task.question();
  expect((await edit(task, { model: "large" })).body.error?.code).toBe("unsupported");
  await task.control("cancel");
});
