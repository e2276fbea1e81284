import { execFileSync, execSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { until } from "@/test/support/gate";
import { checkoutOf } from "@/test/support/git";
import type { ScriptedCall } from "@/test/support/model";
import { sleepers } from "@/test/support/processes";
import { ownRig, resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ workspaces: ["inner"], sandbox: { read: ["toolchain"] }, permissions: { allow: ["shell"] } }),
  files: {
    ".env": "A=top-secret",
    "inner/deep/.env.local": "B=top-secret",
    "inner/a.txt": "visible",
    "private.txt": "top-secret",
    "toolchain/cc": "a tool",
  },
});

const shell = (command: string, timeout?: number): ScriptedCall => ["shell", { command, timeout }];
const inner = () => ({ workspace: join(rig.folder, "inner") });
const run = async (command: string, fields = {}) => (await resultsOf(rig, [shell(command)], fields))[0] ?? "";

beforeAll(async () => expect(await rig.ok("GET", "/sandbox")).toEqual({ unavailableBecause: null }));

test("a command writes in the workspace, and nowhere else", async () => {
  await run("echo made > made.txt; echo x > ../escaped.txt; echo x >> ../private.txt", inner());
  expect(readFileSync(join(rig.folder, "inner/made.txt"), "utf8")).toBe("made\n");
  expect([existsSync(join(rig.folder, "escaped.txt")), readFileSync(join(rig.folder, "private.txt"), "utf8")]).toEqual([
    false,
    "top-secret",
  ]);
});

test("a command cannot read what the file tools may not, but for the folders that the operator adds", async () => {
  const output = await run(
    "cat a.txt deep/.env.local ../.env ../private.txt ../toolchain/cc; ls ../.tiller; cat /proc/*/environ",
    inner(),
  );
  expect(output).toMatch(/visible[^]*a tool/);
  expect(output).not.toMatch(/top-secret|tiller\.db|TILLER_TOKEN/);
  expect(await run("cat .env inner/deep/.env.local; ls .tiller; mv .env moved; cat moved")).not.toMatch(
    /top-secret|tiller\.db/,
  );
});

test("a command cannot change Tiller's configuration or agent files, and leaves no trace of the sandbox", async () => {
  const config = readFileSync(join(rig.folder, "tiller.yaml"), "utf8");
  const listing = readdirSync(rig.folder);
  await run(
    "echo x > tiller.yaml; rm -f tiller.yaml; echo x >> .env; mkdir -p .claude/agents; echo x > .claude/agents/a.md",
  );
  expect([
    readFileSync(join(rig.folder, "tiller.yaml"), "utf8"),
    readFileSync(join(rig.folder, ".env"), "utf8"),
    readdirSync(rig.folder),
  ]).toEqual([config, "A=top-secret", listing]);
});

test("output streams while the command runs, and a cancel ends even a process that left its group", async () => {
  const task = await rig.start([{ calls: [shell("setsid sleep 6001 & echo Building; sleep 6001; true")] }]);
  await rig.watchDraft(task, "Building");
  await until("both processes", () => sleepers(6001) === 2);
  await task.control("cancel");
  await task.reach("cancelled");
  expect(await task.events()).toContainEqual(
    expect.objectContaining({ type: "call.finished", output: "Interrupted while it ran.\nBuilding" }),
  );
  await until("both to go", () => sleepers(6001) === 0);
});

test("a command times out, and a flood of output keeps its start and its end", async () => {
  const [slow, flood] = await resultsOf(rig, [
    shell("echo begun; sleep 600", 2),
    shell("echo first; yes | head -c 50000000; echo last"),
  ]);
  expect(slow).toMatch(/^Timed out after 2 s\.\nbegun\n.*longer timeout/);
  expect(flood).toMatch(/^Exit code 0\.\nfirst\n[y\n]+\[Cut here: .*\][y\n]+last$/);
});

test("a command that is stopped while its sandbox is being made leaves nothing running", async () => {
  const calls = Array.from({ length: 40 }, (_, index) => shell("sleep 6002", (index + 1) / 1000));
  await resultsOf(rig, calls);
  await until("all to go", () => sleepers(6002) === 0);
});

test("a command that signals its own process group keeps its exit code", async () => {
  expect(await run("trap '' TERM; kill 0; sleep 0.1; exit 3")).toBe("Exit code 3.");
});

test("a rule for one command does not cover another chained to it", async () => {
  const asking = await ownRig();
  const task = await asking.start([
    { calls: [shell("node -p 1"), shell("node -p 2"), shell("node -p 3; touch chained")] },
  ]);
  await task.answer({ decision: "allow", rule: "shell(node -p *)" });
  expect((await task.answer({ decision: "deny" })).proposal?.detail).toBe("node -p 3; touch chained");
  expect((await task.last()).results.slice(0, 2)).toEqual(["Exit code 0.\n1", "Exit code 0.\n2"]);
});

test("git works in a workspace and in a worktree, but its hooks cannot be changed", async () => {
  const repo = await ownRig({ config: () => ({ permissions: { allow: ["shell"] } }), files: { "a.txt": "one\n" } });
  execFileSync("git", ["init", "--quiet"], { cwd: repo.folder });
  const commit =
    "git add -A && git -c user.name=Test -c user.email=test@localhost commit -qm Start && git ls-files; echo x > .git/hooks/pre-commit";
  expect(await resultsOf(repo, [shell(commit)])).toEqual([
    expect.stringMatching(/^Exit code 1\.\na\.txt\n.*Read-only file system\n.*git's configuration or hooks/),
  ]);
  expect(await resultsOf(repo, [shell("echo two > a.txt; git status --short")], { isolation: "worktree" })).toEqual([
    "Exit code 0.\n M a.txt",
  ]);
});

test("git in a command has the user's name and ignores, and is not tripped by what the sandbox covers", async () => {
  const repo = await ownRig({
    config: () => ({ workspace: "code", permissions: { allow: ["shell"] } }),
    files: {
      ".gitconfig": "[user]\nname = Test\nemail = test@localhost\n",
      ".config/git/ignore": "*.private\n",
      "code/notes.private": "",
      "code/.env.example": "KEY=",
      "code/.claude/settings.json": "{}",
      "code/vars": "top-secret",
      "code/.gitignore": "vars\n",
    },
  });
  const cwd = join(repo.folder, "code");
  symlinkSync("vars", join(cwd, ".env"));
  for (const args of [
    ["init", "--quiet"],
    ["add", ".env.example"],
  ])
    execFileSync("git", args, { cwd });
  const [result] = await resultsOf(repo, [
    shell("cat .env 2>/dev/null; git add -A && git commit -qm Start && git ls-files > /dev/stderr"),
  ]);
  expect(result).toBe("Exit code 0.\n.claude/settings.json\n.env.example\n.gitignore");

  const isolated = await repo.start(
    [{ calls: [shell("git init -q inner && cd inner && echo kept > n.txt && git add . && git commit -qm Inner")] }],
    { isolation: "worktree" },
  );
  await isolated.reach("completed");
  expect((await checkoutOf(isolated, repo.folder)).text("inner/n.txt")).toBe("kept\n");
});

test("a filter that a command defines in a nested repository does not run when its worktree is saved again", async () => {
  const repo = await ownRig({ config: () => ({ permissions: { allow: ["shell"] } }) });
  const identity = "-c user.name=Test -c user.email=test@localhost";
  execSync(`git init -q && git ${identity} commit -q --allow-empty -m Start`, { cwd: repo.folder });
  const mark = join(repo.folder, "ran-outside");
  const nest = `git init -q inner && cd inner && echo 1 > f && git add f && git ${identity} commit -qm One`;
  const define = `git config filter.mark.clean 'touch ${mark}; cat' && echo '* filter=mark' > .gitattributes`;
  const task = await repo.start(
    [{ calls: [shell(`${nest} && ${define}`)] }, {}, { calls: [shell("echo 2 > inner/f")] }],
    { isolation: "worktree" },
  );
  await task.reach("completed");
  await task.control("continue", { text: "Again." });
  await task.request(4);
  expect((await task.last()).results).toEqual(["Exit code 0.", "Exit code 0."]);
  expect(existsSync(mark)).toBe(false);
});

test("a folder added to the sandbox's settings is readable by the next command", async () => {
  const own = await ownRig({
    config: () => ({ workspace: "code", permissions: { allow: ["shell"] } }),
    files: { "code/a": "", "tools/cc": "a tool" },
  });
  const add = () => own.configure({ sandbox: { read: ["tools"] } }).then(() => ({ calls: [shell("cat ../tools/cc")] }));
  expect((await (await own.start([add])).last()).results).toEqual(["Exit code 0.\na tool"]);
});

test("a model with a small context still sees the start and the end of a long output", async () => {
  const small = await ownRig({
    agents: [{ name: "runner", tools: ["shell"] }],
    config: (url) => ({
      providers: { test: { type: "openai-compatible", base_url: `${url}/v1`, context_window: 8000 } },
      permissions: { allow: ["shell"] },
    }),
  });
  const [result = ""] = await resultsOf(small, [shell("echo first; seq 100000; echo last")], { agent: "runner" });
  expect(result).toMatch(/^Exit code 0\.\nfirst\n[\d\n]+\[Cut here: .*\][\d\n]+last$/);
  expect(result.length).toBeLessThan(16_000);
});
