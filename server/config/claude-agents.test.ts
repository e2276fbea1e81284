import { expect, test } from "vitest";
import { BUILT_IN_TOOLS } from "@/server/tools/built-in";
import { parseClaudeAgent } from "./claude-agents";

const specOf = (frontMatter: string) =>
  parseClaudeAgent(`---\nname: a\n${frontMatter}\n---\nBody.\n\n---\nMore.`, BUILT_IN_TOOLS)?.spec;

test.each([
  ["description: Use when: tests fail # often", "Use when: tests fail # often"],
  ['description: "Quoted: fine"', "Quoted: fine"],
  ["description: >-\n  Folded\n  text", "Folded text"],
  ["description: Examples:\\n<example>one</example>", "Examples:\n<example>one</example>"],
  [
    'description: See:\n<example>\nuser: "Hi"\nassistant: ok\n</example>\nmodel: inherit',
    'See:\n<example>\nuser: "Hi"\nassistant: ok\n</example>',
  ],
])("a description as people write it: %j", (line, description) => {
  expect(specOf(line)).toMatchObject({ description, instructions: "Body.\n\n---\nMore." });
});

test.each([
  "tools: Read, Edit, MultiEdit",
  "Tools: [read, Edit]",
  "tools:\n  - Read\n  - Edit",
  "tools:\n- Read\n- Edit",
  'tools: "Read Edit"',
  "allowed-tools: Read, Edit",
])("tools as people write them: %j", (line) => {
  expect(specOf(line)).toMatchObject({ tools: ["read_file", "edit_file"], can_delegate: false });
});

test("no list means every tool, less those that are disallowed", () => {
  expect(specOf("disallowedTools: Bash, Task, mcp__db")).toMatchObject({
    tools: ["*"],
    disallowed_tools: ["shell", "task", "db__*"],
    can_delegate: false,
  });
  expect(specOf("tools: All tools")).toMatchObject({ tools: ["*"] });
  expect(specOf("tools: []")).toMatchObject({ tools: [], can_delegate: false });
});

test("a file cannot raise the step limit", () => {
  expect([specOf("maxTurns: 20")?.max_steps, specOf("maxTurns: 100000")?.max_steps]).toEqual([20, 500]);
});

test("Windows line endings and a blank first line make no difference", () => {
  const text = "---\nname: a\ndescription: B\nbackground: true\n---\nOne.\nTwo.\n";
  expect(parseClaudeAgent(`\n${text}`.replaceAll("\n", "\r\n"), BUILT_IN_TOOLS)).toEqual(
    parseClaudeAgent(text, BUILT_IN_TOOLS),
  );
});

test("a list of tools is never lost in silence", () => {
  expect(toolsAndNotes('"tools": [Read]')).toEqual([["read_file"], []]);
  for (const line of [" tools: Read", "\u200Btools: Read", "tools：Read", "disallowed tools: Bash"])
    expect(toolsAndNotes(line)[1], line).toEqual([expect.stringContaining("A line that names tools")]);
});

function toolsAndNotes(line: string) {
  const parsed = parseClaudeAgent(`---\nname: a\ndescription: Reviews\n${line}\n---\n`, BUILT_IN_TOOLS);
  return [parsed?.spec.tools, parsed?.notes];
}
