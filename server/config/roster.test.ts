import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BUILT_IN_TOOLS } from "@/server/tools/built-in";
import { loadConfig } from "./load";
import { readRoster } from "./roster";

function rosterOf(files: Record<string, string>, configFile?: string) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "tiller-roster-")));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, ".claude/agents"), { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  const config = loadConfig({ builtInTools: BUILT_IN_TOOLS, cwd, configFile, env: { ANTHROPIC_API_KEY: "dummy" } });
  const { entries, problems } = readRoster(config, cwd);
  const agents = entries.filter(({ source }) => source !== "Built-in").map(({ agent }) => agent);
  return { config, agents, notes: problems.map(({ text }) => text) };
}

const PYDANTIC_AGENT = `model: anthropic:parent
capabilities:
  - WebSearch
  - SubAgentCapability:
      default_model: anthropic:usual
      include_general_purpose: true
      subagents:
        - name: scout
          max_questions: "2"
        - name: author
          model: anthropic:own
`;

test.each([
  ["in agent_files", undefined],
  ["as the configuration", "agent.yaml"],
])("a pydantic-ai agent's SubAgentCapability loads %s, with a note of what is ignored", (_, configFile) => {
  const files = { "tiller.yaml": "agent_files: [agent.yaml]", "agent.yaml": PYDANTIC_AGENT };
  const { agents, notes } = rosterOf(files, configFile);
  expect(agents).toMatchObject([
    { name: "scout", model: "anthropic:usual", maxQuestions: 2 },
    { name: "author", model: "anthropic:own" },
  ]);
  expect(notes).toEqual(["Only its subagents are read. Ignored: model, WebSearch, include_general_purpose."]);
});

test("a mistake in a SubAgentCapability is named with its line", () => {
  const files = { "tiller.yaml": "agent_files: [agent.yaml]", "agent.yaml": PYDANTIC_AGENT.replace('"2"', "few") };
  expect(rosterOf(files).notes).toEqual([expect.stringMatching(/^agent.yaml, line 9: .*max_questions: /)]);
});

test("a stray capabilities key does not make Tiller ignore the rest of its configuration", () => {
  const files = { "tiller.yaml": "permissions: { deny: [shell] }\ncapabilities: []" };
  expect(() => rosterOf(files)).toThrow(/line 2: "capabilities" is not a known field/);
});

test("numbers, booleans and lists written as strings are read, in every kind of file", () => {
  const { config, agents } = rosterOf({
    "tiller.yaml": `max_concurrent_tasks: "4"\nagent_files: team.yaml\nprices: { "a:b": { input: '0.5', output: "1e1" } }`,
    "team.yaml": `- { name: a, description: "7", max_steps: "9", can_delegate: no, tools: "grep, shell" }`,
    ".claude/agents/b.md": `---\nname: b\nmaxTurns: "3"\nbackground: "true"\n---\n`,
  });
  expect(config).toMatchObject({ maxConcurrentTasks: 4, prices: { "a:b": { input: 0.5, output: 10 } } });
  expect(agents).toMatchObject([
    { description: "7", limits: { maxSteps: 9 }, canDelegate: false, tools: ["grep", "shell"] },
    { limits: { maxSteps: 3 }, preferredMode: "async" },
  ]);
});

test("a choice in other letter case is read, and so is a file whose lines end in CR", () => {
  const { agents } = rosterOf({ "tiller.yaml": "subagents:\r  - name: a\r    isolation: Worktree\r" });
  expect(agents).toMatchObject([{ name: "a", isolated: true }]);
});

test("a no-break space that breaks the YAML is named", () => {
  const files = { "tiller.yaml": "workspace: .\nretention_days:\u00A030\n" };
  expect(() => rosterOf(files)).toThrow("Line 2 has a no-break space");
});

test.each([
  ['max_concurrent_tasks: "1,000"', /line 1: max_concurrent_tasks: must be a number/],
  ['prices: { "a:b": { input: "", output: 1 } }', /input: must be a number/],
  ["mcp_servers: { a: { command: x, args: -y server } }", /args: must be a list/],
])("a string with no one reading is refused: %s", (text, error) => {
  expect(() => rosterOf({ "tiller.yaml": text })).toThrow(error);
});

test.each([
  ["opusplan", /"opusplan" is not an alias that Tiller knows/],
  ["gpt-6", /no provider with a key serves "gpt-6"/],
  ["haiku", /none of the models listed for anthropic is "haiku"/],
])("the note on a Claude Code agent's model %s gives the real cause", (model, note) => {
  const { agents, notes } = rosterOf({
    "tiller.yaml": "providers: { anthropic: { type: anthropic, models: [claude-opus-5-5] } }",
    ".claude/agents/a.md": `---\nname: a\nmodel: ${model}\n---\n`,
  });
  expect([agents[0]?.model, notes]).toEqual([null, [expect.stringMatching(note)]]);
});
