import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Changes } from "@/server/core/changes";
import type { Question, Task } from "@/server/core/shapes";
import { until } from "@/test/support/gate";
import { hasEnded, type Rig } from "@/test/support/rig";
import { ownRig } from "@/test/support/use-rig";

const SIGN = "packages/api/auth/sign.ts";

const options = { fakeClock: true, config: () => ({ permissions: { allow: ["write_file(audit/*)"] } }) };

/** Hurries the script's typing and answers its question, until a task ends. */
const playOut = (rig: Rig, id: string) =>
  until(
    "the demo's end",
    async () => {
      for (let words = 0; words < 30; words += 1) await rig.server.skipTime(0.15);
      for (const question of await rig.list<Question>("/questions?status=open"))
        await rig.ok("POST", `/questions/${question.id}/answer`, { text: "Include it" });
      const task = await rig.ok<Task>("GET", `/tasks/${id}`);
      return hasEnded(task) && task;
    },
    180,
  );

async function runDemo(rig: Rig) {
  const { id } = await rig.ok<Task>("POST", "/demo");
  const { result } = await playOut(rig, id);
  const fixes = (await rig.list<Task>("/tasks")).find((task) => task.parentId === id && task.name === "fixes");
  return { result, leadId: id, id: fixes?.id ?? "" };
}

test("the demo ends with a wrong turn to rewind and changes that follow a comment and merge, and can be run again", async () => {
  const rig = await ownRig(options);
  const inSample = (path: string) => readFileSync(join(rig.folder, ".tiller/demo", path), "utf8");
  rig.write(".tiller/demo/audit/dependencies.md", "An earlier note.\n");
  const first = await runDemo(rig);
  expect(first.result).toContain("**Changes** tab");
  expect(inSample("audit/dependencies.md")).toContain("# Dependencies");
  const changesOf = (id: string) => rig.ok<Changes>("GET", `/tasks/${id}/changes`);
  expect(first.result).toContain("**rewind** that step");
  expect((await changesOf(first.id)).files).toHaveLength(7);
  await rig.ok("POST", `/tasks/${first.id}/rewind`, { step: 3, text: "Keep the library." });
  expect((await playOut(rig, first.id)).result).toMatch(/^I have read “Keep the library.”[^]*make it 1 hour/);
  const { files, merge } = await changesOf(first.id);
  expect([files.length, merge?.into, merge?.conflicts]).toEqual([6, "main", []]);

  const comments = [
    { path: SIGN, line: 7, text: "make it 1 hour" },
    { path: SIGN, line: 4, text: "Add an admin role" },
  ];
  await rig.ok("POST", `/tasks/${first.id}/continue`, { comments });
  expect((await playOut(rig, first.id)).result).toContain('`"15m"` is now `"1h"`');
  expect(inSample(SIGN)).toContain('"365d"');
  await rig.ok("POST", `/tasks/${first.id}/merge`);
  expect(inSample(SIGN)).toMatch(/\/\/ TODO: Add an admin role\nexport type[^]*"1h" }\);\n}\n$/);

  const second = await runDemo(rig);
  await rig.ok("POST", `/tasks/${second.id}/rewind`, { step: 1 });
  await playOut(rig, second.id);
  expect((await changesOf(second.id)).files).toHaveLength(6);
  await rig.ok("POST", `/tasks/${second.id}/merge`);
  expect(inSample(SIGN)).toMatch(/jwt\.sign.*"15m"/);

  // A fork cannot hear from the subagents of its source, so it has to start its own.
  const fork = await rig.ok<Task>("POST", `/tasks/${second.leadId}/fork`, { step: 3 });
  await until(
    "the fork's own subagents",
    async () => {
      for (let words = 0; words < 10; words += 1) await rig.server.skipTime(0.15);
      return (await rig.list<Task>(`/tasks?root=${fork.id}`)).length === 4;
    },
    180,
  );
});

test("with no git, the demo ends with its audit", async () => {
  const rig = await ownRig({ ...options, env: { PATH: "/nowhere" } });
  const { result, id } = await runDemo(rig);
  expect([result?.includes("jwt.decode"), result?.includes("Changes"), id]).toEqual([true, false, ""]);
  expect(existsSync(join(rig.folder, ".tiller/demo/.git"))).toBe(false);
});
