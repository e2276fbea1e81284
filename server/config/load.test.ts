import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BUILT_IN_TOOLS } from "@/server/tools/built-in";
import { loadConfig } from "./load";

function load(files: Record<string, string | Buffer>, env: Record<string, string> = {}) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "tiller-config-")));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, "code"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  return { cwd, ...loadConfig({ builtInTools: BUILT_IN_TOOLS, cwd, env }) };
}

const keyOf = (config: ReturnType<typeof load>, name: string) =>
  config.providers.find((provider) => provider.name === name)?.key;

test("a key alone gives a model", () => {
  expect(load({}).defaultModel).toBeNull();
  expect(load({}, { OPENAI_API_KEY: "dummy" }).defaultModel).toMatch(/^openai:/);
  expect(load({ ".env": "GEMINI_API_KEY=dummy" }).defaultModel).toMatch(/^google:/);
});

test("files saved on Windows load like clean ones", () => {
  const config = load({
    ".env": '\uFEFFexport ANTHROPIC_API_KEY = "dummy" # mine\r\n',
    "tiller.yaml":
      "\uFEFFworkspace: code\r\nmcp_servers:\r\nsubagents:\r\n  - name: a\r\n    model:\r\n    instructions: |\r\n      One.\r\n      Two.\r\n",
  });
  expect([keyOf(config, "anthropic"), config.workspaces, config.agents[0]?.instructions]).toEqual([
    "dummy",
    [join(config.cwd, "code")],
    "One.\nTwo.\n",
  ]);
});

test("the environment outranks .env, unless it is empty", () => {
  const config = load(
    { ".env": "OPENAI_API_KEY=saved\nANTHROPIC_API_KEY=saved" },
    { OPENAI_API_KEY: "set", ANTHROPIC_API_KEY: "" },
  );
  expect([keyOf(config, "openai"), keyOf(config, "anthropic")]).toEqual(["set", "saved"]);
});

test("a vendor's key is not sent to another address unless the file names it", () => {
  const config = load(
    { "tiller.yaml": 'providers: { proxy: { type: openai, base_url: "http://127.0.0.1:1" } }' },
    { OPENAI_API_KEY: "dummy" },
  );
  expect(keyOf(config, "proxy")).toBeNull();
});

test.each([
  ["\nmax_concurrent_tasks: many", /tiller\.yaml, line 2: max_concurrent_tasks: must be a number/],
  ["workspace: .\nDefault_Model: a:b", /line 2: "Default_Model" is not a known field/],
  ["subagents:\n  - name: a\n  - name: a", /line 3: subagents\[1\]\.name: "a" is defined twice/],
  ["providers:\n  local: { type: openai-compatible }", /line 2: providers\.local\.base_url: is required/],
  ["providers:\n  a: { type: openai, api_key_env: sk-proj-123 }", /not the key itself/],
  ["mcp_servers:\n  a__b: { command: x }", /single _ or -/],
  ["mcp_servers:\n  a: { command: x, env: { A: '${ABSENT}' } }", /mcp_servers\.a\.env: ABSENT is not set/],
  ["default_model: nobody:model", /default_model: There is no provider "nobody"/],
  ["permissions: { deny: [Bash] }", /deny\[0\]: there is no tool "Bash"/],
  ['permissions: { deny: ["shell(git push:*)"] }', /without the colon: shell\(git push\*\)/],
  ['permissions: { deny: ["write_file(./src/**/*.ts)"] }', /One \* covers any depth/],
  ["permissions:\n  allow:\n    - *__search", /line 3: put \*__search in quotes/],
  ["- name: a\n- name: b\n  preferred_mode: soon", /line 3: subagents\[1\]\.preferred_mode/],
  ["workspace: absent", /workspace: .*absent is not a folder/],
  ["subagents:\n\t- name: a", /Tabs .* at line 2/],
  [Buffer.from("\uFEFFworkspace: .", "utf16le"), /tiller\.yaml is not UTF-8/],
])("a mistake names its place: %j", (text, message) => {
  expect(() => load({ "tiller.yaml": text })).toThrow(message);
});

test("what is passed to an MCP server stays as it is written", () => {
  const { mcpServers } = load({
    "tiller.yaml": "mcp_servers:\n  a: { command: x, args: [1.10, true], env: { PIN: 0123 } }",
  });
  expect(mcpServers.a).toMatchObject({ args: ["1.10", "true"], env: { PIN: "0123" } });
});

test("what goes to another program stays as it is written, also if it looks like a number", () => {
  const config = load({
    "tiller.yaml": [
      "public_url: https://tiller.example.com",
      "oidc: { issuer: https://id.example.com, client_id: 230000000000000001, client_secret: 0123 }",
      "subagents: [{ name: a, acp: { command: a, args: [1.10], env: { DEBUG: true } } }]",
    ].join("\n"),
  });
  expect(config).toMatchObject({
    oidc: { clientId: "230000000000000001", clientSecret: "0123" },
    agents: [{ acp: { args: ["1.10"], env: { DEBUG: "true" } } }],
  });
});
