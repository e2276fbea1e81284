import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "@/test/support/process";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  env: { OPENAI_API_KEY: "dummy-openai-key-0123456789", FROM_OUTSIDE: "passed on" },
  agents: [
    { name: "local", tools: ["local__*"] },
    { name: "unlucky", tools: ["broken__*"] },
  ],
  config: () => ({
    mcp_servers: {
      local: {
        command: process.execPath,
        args: [join(ROOT, "test/support/stdio-server.js")],
        env: { NAMED: "${FROM_OUTSIDE}" },
        timeout_seconds: 1,
      },
      broken: { command: process.execPath, args: ["-e", "console.error('No licence found'); process.exit(1)"] },
    },
    permissions: { allow: ["local__*"], deny: ["grep"] },
  }),
});

const asLocal = { agent: "local" };
const about = async () =>
  JSON.parse((await resultsOf(rig, [["local__about_me"]], asLocal))[0] ?? "") as {
    pid: number;
    env: Record<string, string>;
  };

test("a stdio server gets an allow-listed environment and what its entry names", async () => {
  expect((await about()).env).toEqual({ PATH: process.env.PATH, HOME: rig.folder, NAMED: "passed on" });
});

test("a server that dies, or never answers, costs one call", async () => {
  const { pid } = await about();
  for (const tool of ["hang", "die"])
    expect(await resultsOf(rig, [[`local__${tool}`]], asLocal)).toEqual([expect.stringContaining("gave no result")]);
  expect((await about()).pid).not.toBe(pid);
});

test("a server that cannot start fails the tasks that need it, with its last words", async () => {
  const task = await rig.start([], { agent: "unlucky" });
  expect((await task.reach("failed")).error).toMatch(/MCP server "broken" is not available[^]*No licence found/);
});

test("a denied tool is not offered", async () => {
  const { tools } = await (await rig.start([], { agent: "searcher" })).last();
  expect([tools.includes("read_file"), tools.includes("grep")]).toEqual([true, false]);
});

test("stopping the server ends its MCP servers", async () => {
  const { pid } = await about();
  await rig.restart("SIGTERM");
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});
