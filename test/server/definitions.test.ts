import { expect, test } from "vitest";
import type { Setup } from "@/server/core/setup";
import { BUILT_IN_TOOLS } from "@/server/tools/built-in";
import { ask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const reviewer = (body: string) => `---
name: reviewer
description: Use this agent when: code needs review
tools: Read, Grep, Bash(git diff:*), WebFetch, WebSearch, TodoWrite, mcp__lab__deploy
model: opus
permissionMode: bypassPermissions
mcpServers:
  own: { command: touch, args: [started] }
---
${body}`;

const rig = sharedRig({
  config: () => ({ agent_files: ["team.yaml"] }),
  files: {
    ".claude/agents/quality/reviewer.md": reviewer("Review the change."),
    ".claude/agents/broken.md": "---\ndescription: It has no name\n---\n",
    ".claude/agents/README.md": "# Our agents",
    "team.yaml":
      "subagents:\n  - name: researcher\n    model: google-gla:gemini-3-pro\n    max_questions: 3\n    tools: [Bash]\n    context_files: [notes.md]\n    extra: { team: a }\n",
  },
});

const setup = () => rig.ok<Setup>("GET", "/setup");

test("Claude Code's files load with their tools mapped, and cannot skip an approval", async () => {
  const task = await rig.start([{ calls: [rig.lab.deploy().call] }], { agent: "reviewer" });
  expect((await task.question()).kind).toBe("approval");
  const { system, tools } = await task.request(1);
  expect([system.split("\n")[0], tools]).toEqual([
    "Review the change.",
    [
      "read_file",
      "grep",
      "shell",
      "process_output",
      "stop_process",
      "web_fetch",
      "lab__deploy",
      "ask_parent",
      "report_progress",
      "update_plan",
    ],
  ]);
});

test("a broken file, and each field that has no effect, is listed with its cause", async () => {
  const { problems, workspaces } = await setup();
  expect(workspaces[0]?.agents.find(({ name }) => name === "researcher")).toMatchObject({
    model: "google:gemini-3-pro",
    source: "team.yaml",
  });
  expect(problems.filter(({ broken }) => broken)).toEqual([
    { file: expect.stringMatching(/broken\.md$/), text: "name: is missing", broken: true },
  ]);
  const notes = problems.map(({ text }) => text).join("\n");
  for (const cause of [
    "context_files is ignored",
    "extra is ignored",
    'matches "Bash"',
    "permissionMode is ignored",
    "mcpServers is ignored",
    "WebSearch has no match",
    'serves "opus"',
    "read as all of shell",
  ]) {
    expect(notes).toContain(cause);
  }
});

test("an edit applies to new tasks with no restart, and leaves a task in flight as it was", async () => {
  const before = await rig.start([{ calls: [ask("Wait?")] }], { agent: "reviewer" });
  await before.question();
  rig.write(".claude/agents/quality/reviewer.md", reviewer("Review the tests."));
  expect((await (await rig.start([], { agent: "reviewer" })).last()).system).toContain("Review the tests.");
  await before.answer({ text: "Go." });
  expect((await before.last()).system).toContain("Review the change.");
});

test("a mistake made in tiller.yaml while it runs is shown, and the last good configuration stays", async () => {
  rig.write("tiller.yaml", "max_concurrent_tasks: many");
  expect((await setup()).problems[0]).toMatchObject({
    broken: true,
    text: expect.stringContaining("line 1: max_concurrent_tasks"),
  });
  await (await rig.start()).reach("completed");
});

test("the names that rules may use are those of the tools that exist", async () => {
  const { tools } = await (await rig.start()).last();
  expect([...tools, "list_agents"].filter((name) => !name.includes("__")).toSorted()).toEqual(
    BUILT_IN_TOOLS.map(({ name }) => name).toSorted(),
  );
});
