import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import type { SavedRule } from "@/server/core/shapes";
import { until } from "@/test/support/gate";
import type { ScriptedCall } from "@/test/support/model";
import { isRunning } from "@/test/support/process";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

// A sandbox program that cannot start stands for every machine on which there is none.
const shims = mkdtempSync(join(tmpdir(), "tiller-shims-"));
for (const name of ["bwrap", "env"])
  writeFileSync(join(shims, name), "#!/bin/sh\necho 'No namespaces here' >&2; exit 1\n", { mode: 0o755 });
afterAll(() => rmSync(shims, { recursive: true }));

const rig = sharedRig({
  env: { PATH: [shims, process.env.PATH].join(delimiter), OPENAI_API_KEY: "dummy-openai-key-0123456789" },
  config: () => ({
    workspaces: ["other"],
    permissions: { allow: ["shell"], deny: ["shell(git push*)", "write_file(*.lock)"] },
  }),
  files: { "other/readme.txt": "" },
});

const write = (path: string): ScriptedCall => ["write_file", { path, content: "x" }];

test("an approval can become a rule, which is listed, holds in its workspace alone, and can be revoked", async () => {
  const first = await rig.start([{ calls: [write("docs/a.md"), write("docs/b.md")] }]);
  const path = `/questions/${(await first.question()).id}/answer`;
  expect(await rig.refusal("POST", path, { decision: "allow", rule: "write_file(src/*)" })).toBe("400 invalid_input");
  await first.answer({ decision: "allow", rule: "write_file(docs/*)" });
  await first.reach("completed");
  expect([await first.questions(), existsSync(join(rig.folder, "docs/b.md"))]).toEqual([[expect.anything()], true]);

  await rig.restart();
  const [rule] = await rig.list<SavedRule>("/rules");
  expect(rule).toMatchObject({ rule: "write_file(docs/*)", workspace: rig.folder, by: "Owner" });
  await (await rig.start([{ calls: [write("docs/../src.md")] }])).question();
  await (await rig.start([{ calls: [write("docs/c.md")] }], { workspace: join(rig.folder, "other") })).question();
  expect(await resultsOf(rig, [write("docs/c.md"), write("docs/yarn.lock")])).toEqual([
    expect.stringMatching(/^Created/),
    expect.stringContaining("rules deny"),
  ]);

  await rig.ok("DELETE", `/rules/${rule?.id}`);
  expect((await (await rig.start([{ calls: [write("docs/d.md")] }])).question()).kind).toBe("approval");
});

test("without a sandbox every command needs its own approval, whatever the rules, and the card says so", async () => {
  const task = await rig.start([{ calls: [["shell", { command: "echo key=$OPENAI_API_KEY; exit 3" }]] }]);
  const question = await task.question();
  expect(question).toMatchObject({
    text: "Allow shell, unsandboxed?",
    proposal: { unsandboxed: true, detail: "echo key=$OPENAI_API_KEY; exit 3" },
  });
  expect(await rig.refusal("POST", `/questions/${question.id}/answer`, { decision: "allow", rule: "shell" })).toBe(
    "400 invalid_input",
  );
  await task.answer({ decision: "allow" });
  expect((await task.last()).results).toEqual(["Exit code 3.\nkey="]);
  expect(await resultsOf(rig, [["shell", { command: "true && git push --force" }]])).toEqual([
    expect.stringContaining("rules deny"),
  ]);
});

test.each(["cancel", "SIGKILL", "SIGTERM"] as const)("an unsandboxed command's processes end on a %s", async (how) => {
  const file = join(rig.folder, `${how}.pid`);
  const task = await rig.start([{ calls: [["shell", { command: `sleep 600 & echo $! > ${file}; wait` }]] }]);
  await task.answer({ decision: "allow" });
  const pid = await until("the process", () => existsSync(file) && Number(readFileSync(file, "utf8")));
  await (how === "cancel" ? task.control("cancel") : rig.restart(how));
  await expect.poll(() => isRunning(pid), { timeout: 10_000 }).toBe(false);
});

test("a key that a command prints is masked in the stream and in the store, also while it is half printed", async () => {
  rig.write("leak.txt", "dummy-openai-key-0123456789");
  const command = "head -c 15 leak.txt; until [ -e go ]; do sleep 0.05; done; tail -c +16 leak.txt";
  const task = await rig.start([{ calls: [["shell", { command }]] }]);
  await task.answer({ decision: "allow" });
  await rig.watchDraft(task, "[masked]");
  rig.write("go", "");
  expect((await task.last()).results).toEqual(["Exit code 0.\n[masked]"]);
});
