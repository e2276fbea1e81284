import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import type { ScriptedCall } from "@/test/support/model";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ workspace: "code" }),
  files: {
    "outside.txt": "needle outside",
    "code/.gitignore": "built/\n",
    "code/built/out.js": "needle built",
    "code/src/a.ts": "\uFEFFone\r\nneedle two\r\nthree\r\n",
    "code/.env": "needle=secret",
    "code/sub/.ENV.local": "needle=secret",
    "code/slow.txt": `${"a".repeat(5000)}!`,
  },
});
const inside = (path: string) => join(rig.folder, "code", path);

beforeAll(() => {
  symlinkSync(join(rig.folder, "outside.txt"), inside("out-link"));
  symlinkSync(rig.folder, inside("up"));
  symlinkSync(join(rig.folder, "made-through-link.txt"), inside("dangling"));
  symlinkSync(inside(".env"), inside("env-link"));
  mkdirSync(inside("special"));
  execFileSync("mkfifo", [inside("special/pipe")]);
});

const read = (path: string, more = {}): ScriptedCall => ["read_file", { path, ...more }];

/** Makes a call that needs approval, allows it, and gives what was shown and what the model read. */
async function allowed(call: ScriptedCall) {
  const task = await rig.start([{ calls: [call] }]);
  const { proposal } = await task.answer({ decision: "allow" });
  return { shown: proposal?.detail, result: (await task.last()).results[0] };
}

test("read_file numbers lines, whatever their endings, and reads a part", async () => {
  expect(await resultsOf(rig, [read("src/a.ts", { limit: null }), read("src/a.ts", { offset: 2, limit: 1 })])).toEqual([
    "1\tone\n2\tneedle two\n3\tthree",
    "2\tneedle two\n[Cut here: the file has 3 lines. Read on with offset 3.]",
  ]);
});

test("read_file says why it cannot", async () => {
  rig.write("code/special/blob", new Uint8Array([1, 0, 2]));
  const results = await resultsOf(
    rig,
    ["missing", "src", "special/blob", "special/pipe"].map((path) => read(path)),
  );
  expect(results).toEqual(
    [/no file missing/, /is a folder/, /binary/, /not a regular file/].map((words) => expect.stringMatching(words)),
  );
});

test("no file tool leaves the workspace or reads keys, through any link", async () => {
  const paths = [
    "../outside.txt",
    join(rig.folder, "outside.txt"),
    "out-link",
    "up/outside.txt",
    ".env",
    "sub/.ENV.local",
    "env-link",
    "src/../.env",
  ];
  const calls = paths.flatMap((path): ScriptedCall[] => [
    read(path),
    ["grep", { pattern: ".", path }],
    ["list_files", { path }],
    ["write_file", { path, content: "x" }],
  ]);
  for (const result of await resultsOf(rig, calls)) expect(result).toMatch(/outside the workspace|may hold keys/);
});

test("grep and list_files skip keys, links and ignored files, even when a glob asks for them", async () => {
  const results = await resultsOf(rig, [
    ["grep", { pattern: "needle" }],
    ["grep", { pattern: "needle", glob: ".env*" }],
    ["list_files", { path: "." }],
  ]);
  expect(results.slice(0, 2)).toEqual(["src/a.ts:2:needle two", "No matches."]);
  expect(results[2]).toContain("src/a.ts");
  expect(results[2]).not.toMatch(/env|built|outside/i);
});

test("a pattern is never a flag, cannot stall the server, and its mistakes are explained", async () => {
  const patterns = ["--files", "^(a+)+$", "("];
  const results = await resultsOf(
    rig,
    patterns.map((pattern) => ["grep", { pattern }]),
  );
  expect(results).toEqual(["No matches.", "No matches.", expect.stringContaining("unclosed group")]);
});

test("a large tree is listed as counts, and many matches are cut with a mark", async () => {
  for (let index = 0; index < 400; index += 1) rig.write(`code/big/part${index % 2}/file${index}.txt`, "haystack");
  const [listed, matches] = await resultsOf(rig, [
    ["list_files", { path: "big" }],
    ["grep", { pattern: "haystack" }],
  ]);
  expect(listed).toBe("big/part0/ (200 files)\nbig/part1/ (200 files)");
  expect(matches?.split("\n").slice(200)).toEqual([expect.stringContaining("over 200 matches")]);
});

test("an edit shows its diff, and keeps the file's line endings and mark", async () => {
  rig.write("code/crlf.txt", "\uFEFFone\r\ntwo\r\n");
  const { shown } = await allowed(["edit_file", { path: "crlf.txt", old_string: "one\ntwo", new_string: "one\n$& 2" }]);
  expect(shown).toContain("-two\r\n+$& 2");
  expect(readFileSync(inside("crlf.txt"), "utf8")).toBe("\uFEFFone\r\n$& 2\r\n");
});

test("an edit that cannot apply is refused without asking anyone", async () => {
  const edit = (old_string: string): ScriptedCall => ["edit_file", { path: "src/a.ts", old_string, new_string: "x" }];
  expect(await resultsOf(rig, [edit("absent"), edit("e")])).toEqual([
    expect.stringContaining("is not in"),
    expect.stringContaining("occurs 6 times"),
  ]);
});

test("changes run in order, each after its own approval", async () => {
  const task = await rig.start([
    {
      calls: [
        ["write_file", { path: "new/notes.md", content: "draft\n" }],
        ["edit_file", { path: "new/notes.md", old_string: "draft", new_string: "final" }],
      ],
    },
  ]);
  expect((await task.answer({ decision: "allow" })).proposal?.detail).toContain("+draft");
  expect((await task.answer({ decision: "allow" })).proposal?.detail).toContain("-draft\n+final");
  await task.reach("completed");
  expect(readFileSync(inside("new/notes.md"), "utf8")).toBe("final\n");
});

test("an approval covers only the diff that was shown", async () => {
  rig.write("code/shared.txt", "old\n");
  const task = await rig.start([{ calls: [["write_file", { path: "shared.txt", content: "agent's\n" }]] }]);
  await task.question();
  rig.write("code/shared.txt", "a person's new work\n");
  await task.answer({ decision: "allow" });
  expect((await task.answer({ decision: "deny", text: "Keep mine." })).proposal?.detail).toContain(
    "-a person's new work",
  );
  expect((await task.last()).results[0]).toContain("Keep mine.");
  expect(readFileSync(inside("shared.txt"), "utf8")).toBe("a person's new work\n");
});

test("agents cannot write what would give them more power, nor through a dangling link", async () => {
  const paths = ["tiller.yaml", "sub/Tiller.YML", ".claude/agents/x.md", ".git/hooks/pre-commit"];
  for (const result of await resultsOf(
    rig,
    paths.map((path) => ["write_file", { path, content: "x" }]),
  ))
    expect(result).toContain("agents cannot change it");
  await allowed(["write_file", { path: "dangling", content: "x" }]);
  expect(existsSync(join(rig.folder, "made-through-link.txt"))).toBe(false);
});
