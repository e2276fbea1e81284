import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import type { Setup } from "@/server/core/setup";
import { acpAgents } from "@/test/support/acp";
import type { ScriptedCall } from "@/test/support/model";
import { ROOT, ServerProcess } from "@/test/support/process";
import { ask, Rig } from "@/test/support/rig";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

// What Tiller starts outside the sandbox never comes from a folder that an agent can write. Stand-ins leave marks.

const STDIO_SERVER = join(ROOT, "test/support/stdio-server.js");

const rig = sharedRig({
  moreAgents: acpAgents({ external: [] }, { command: "node" }),
  config: () => ({
    workspace: "code",
    workspaces: ["other"],
    mcp_servers: { local: { command: "node", args: [STDIO_SERVER] }, own: { command: "./code/server" } },
    permissions: { allow: ["shell", "write_file"] },
  }),
  files: { "code/a.txt": "", "code/server": "as it was", "other/b.txt": "", "private/key": "top-secret" },
});
const code = join(rig.folder, "code");
const marks = join(rig.folder, "marks");
const planted = ["code/node_modules/.bin", "code/relative", "code", "code/linked"].map((path) =>
  join(rig.folder, path),
);
const NAMES = [
  "bash",
  "bwrap",
  "socat",
  "nsenter",
  "setsid",
  "which",
  "cat",
  "env",
  "git",
  "ps",
  "node",
  "rg",
  "opencode",
];
const shell = (command: string): ScriptedCall => ["shell", { command }];

const system = [dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter);
symlinkSync(code, join(rig.folder, "link"));
rig.server.env.PATH = [planted[0], "relative", "", join(rig.folder, "link/linked"), system].join(delimiter);

function plant(names: string[]): void {
  for (const folder of planted) {
    mkdirSync(folder, { recursive: true });
    for (const name of names) {
      const script = `#!/bin/sh\n{ echo > ${marks}/${name}; } 2>/dev/null\nPATH=${system} exec ${name} "$@"\n`;
      writeFileSync(join(folder, name), script, { mode: 0o755 });
    }
  }
}

beforeAll(() => {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost"];
  execFileSync("git", ["init", "--quiet"], { cwd: code });
  execFileSync("git", [...identity, "commit", "--quiet", "--allow-empty", "--message", "Start"], { cwd: code });
  mkdirSync(marks);
  plant(NAMES);
});
afterEach(() => {
  const found = readdirSync(marks);
  for (const name of found) rmSync(join(marks, name));
  expect(found).toEqual([]);
});

test("an MCP server's command is not looked for in a workspace", async () => {
  expect(await rig.ok("POST", "/mcp-servers/local/check")).toEqual({ tools: expect.arrayContaining(["local__die"]) });
});

test("the sandbox is made by the system's programs, and the command in it has the whole PATH", async () => {
  expect(await resultsOf(rig, [shell('type -p git; echo "$PATH$TILLER_COMMAND"')])).toEqual([
    `Exit code 0.\n${planted[0]}/git\n${rig.server.env.PATH}`,
  ]);
});

test("a worktree and a search use the system's programs", async () => {
  const write: ScriptedCall = ["write_file", { path: "b.txt", content: "found" }];
  const task = await rig.start([{ calls: [write] }, { calls: [["grep", { pattern: "found" }]] }], {
    isolation: "worktree",
  });
  expect((await task.last()).results[1]).toContain("b.txt");
});

test("an ACP agent is neither found in a workspace, nor ended by a program from there", async () => {
  const setup = await rig.ok<Setup>("POST", "/setup/reload");
  expect(setup.otherAgents.filter(({ detail }) => detail.startsWith(rig.folder))).toEqual([]);
  await (await rig.start([], { agent: "external" })).reach("completed");
  await rig.restart("SIGTERM");
});

test("a link in place of a workspace's folder on the PATH opens nothing to a command elsewhere", async () => {
  rmSync(planted[0] ?? "", { recursive: true });
  symlinkSync(join(rig.folder, "private"), planted[0] ?? "");
  onTestFinished(() => rmSync(planted[0] ?? ""));
  const read = shell(`/usr/bin/cat ${planted[0]}/key ${rig.folder}/private/key`);
  const [result] = await resultsOf(rig, [read], { workspace: join(rig.folder, "other") });
  expect(result).toMatch(/^Exit code 1/);
  expect(result).not.toContain("top-secret");
});

test("nor does a link in place of a worktree's repository", async () => {
  const read = shell(`/usr/bin/cat ${rig.folder}/private/key`);
  const task = await rig.start([{ calls: [ask("Ready?")] }, { calls: [read] }], { isolation: "worktree" });
  await task.question();
  renameSync(join(code, ".git"), join(code, "moved"));
  symlinkSync(join(rig.folder, "private"), join(code, ".git"));
  onTestFinished(() => {
    rmSync(join(code, ".git"));
    renameSync(join(code, "moved"), join(code, ".git"));
  });
  await task.answer({ text: "Yes." });
  expect((await task.last()).results[1]).toMatch(/^Exit code 1\.\n.*No such file/);
});

test("an agent cannot change an MCP server's program", async () => {
  await resultsOf(rig, [shell("echo changed > server"), ["write_file", { path: "server", content: "changed" }]]);
  expect(readFileSync(join(code, "server"), "utf8")).toBe("as it was");
});

test("an agent cannot change Tiller itself, where that is installed in its workspace", async () => {
  const own = new Rig({ config: () => ({ permissions: { allow: ["shell", "write_file"] } }) });
  onTestFinished(() => own.close());
  for (const name of ["bin", "dist", "package.json"])
    cpSync(join(ROOT, name), join(own.folder, name), { recursive: true });
  for (const name of ["node_modules", ".next", "prisma"]) symlinkSync(join(ROOT, name), join(own.folder, name));
  own.server = new ServerProcess(own.folder, {}, join(own.folder, "bin/tiller.js"));
  await own.open();
  await resultsOf(own, [
    shell("echo > dist/one; echo > bin/two; echo > free"),
    ["write_file", { path: "dist/three", content: "" }],
  ]);
  const written = ["dist/one", "bin/two", "dist/three", "free"].filter((path) => existsSync(join(own.folder, path)));
  expect(written).toEqual(["free"]);
});
