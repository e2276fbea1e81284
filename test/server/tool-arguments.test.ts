import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { edit, grep, read, resultsInTurn } from "@/test/support/files";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ permissions: { allow: ["edit_file"] } }),
  files: { "a.txt": "one\ntwo\nthree\n", "b.txt": "1 1\n" },
});

test("numbers and booleans sent as strings are understood, and text stays text", async () => {
  const results = await resultsOf(rig, [
    read("a.txt", { offset: "3", limit: " 1 " }),
    grep("THREE", { path: "a.txt", ignore_case: "True" }),
    edit("b.txt", "1", "2", { replace_all: "false" }),
    read("a.txt", { offset: "the third" }),
  ]);
  expect(results).toEqual([
    "3\tthree",
    "a.txt:3:three",
    expect.stringContaining("occurs 2 times"),
    expect.stringMatching(/^Invalid arguments. offset: must be a number/),
  ]);
});

test("lists sent as strings are understood, with what is inside them", async () => {
  const child = rig.plan([{ text: "The report." }]);
  const job = { subagent_type: "worker", description: child.prompt, name: "kid", max_steps: "7", priority: null };
  const results = await resultsInTurn(rig, [
    ["fan_out", { tasks: JSON.stringify([job]) }],
    ["wait_tasks", { task_ids: "['kid']", timeout: "5" }],
    ["wait_tasks", { task_ids: "kid" }],
  ]);
  expect(results).toEqual(Array(3).fill(expect.stringContaining("The report.")));
  expect((await child.task()).limits).toMatchObject({ maxSteps: 7 });
});

test("an unknown parameter is named, and the call does nothing", async () => {
  const results = await resultsOf(rig, [
    edit("a.txt", "one", "1", { replaceAll: true }),
    ["list_files", { file_path: "src" }],
    ["shell", { command: "rm a.txt", cwd: "elsewhere" }],
    ["fan_out", { tasks: [{ subagent_type: "worker", description: "Review", prompt: "The real job" }] }],
  ]);
  expect(results).toEqual([
    "Invalid arguments. Unknown parameter: replaceAll. The parameters are: path, old_string, new_string, replace_all.",
    expect.stringContaining("Unknown parameter: file_path."),
    expect.stringContaining("Unknown parameter: cwd."),
    expect.stringContaining("Unknown parameter in tasks[0]: prompt."),
  ]);
  expect(readFileSync(join(rig.folder, "a.txt"), "utf8")).toBe("one\ntwo\nthree\n");
});
