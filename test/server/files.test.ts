import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import type { Question } from "@/server/core/shapes";
import { edit, inTurn, read, write } from "@/test/support/files";
import { until } from "@/test/support/gate";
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
  expect(await resultsOf(rig, [edit("src/a.ts", "absent", "x"), edit("src/a.ts", "e", "x")])).toEqual([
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

test("an approval covers only the diff that was shown, and the next one says why it asks again", async () => {
  rig.write("code/shared.txt", "old\n");
  const task = await rig.start([{ calls: [edit("shared.txt", "old", "agent's", { replace_all: true })] }]);
  expect((await task.question()).again).toBeUndefined();
  rig.write("code/shared.txt", "old\na person's old work\n");
  await task.answer({ decision: "allow" });
  const { proposal, text, again = "no reason" } = await task.answer({ decision: "deny", text: "Keep mine." });
  expect(proposal?.detail).toContain("-a person's old work");
  expect([again, text]).toEqual([expect.stringContaining("file changed"), `Allow edit_file? ${again}`]);
  expect((await task.last()).results[0]).toContain("Keep mine.");
  expect(readFileSync(inside("shared.txt"), "utf8")).toBe("old\na person's old work\n");
});

test("of two edits that are allowed at the same moment, the later one is asked about again", async () => {
  rig.write("code/both.txt", "a\nb\n");
  const tasks = await Promise.all(["a", "b"].map((line) => rig.start([{ calls: [edit("both.txt", line, "done")] }])));
  const questions = await Promise.all(tasks.map((task) => task.question()));
  await Promise.all(questions.map(({ id }) => rig.ok("POST", `/questions/${id}/answer`, { decision: "allow" })));
  const again = await until("a second approval", async () =>
    (await rig.list<Question>("/questions")).find(({ status }) => status === "open"),
  );
  expect(again.proposal?.detail).toContain(" done\n");
  await rig.ok("POST", `/questions/${again.id}/answer`, { decision: "allow" });
  await Promise.all(tasks.map((task) => task.reach("completed")));
  expect(readFileSync(inside("both.txt"), "utf8")).toBe("done\ndone\n");
});

test("an allowed write_file does not erase what a person saved while it waited", async () => {
  rig.write("code/plan.txt", "old\n");
  const task = await rig.start(inTurn([read("plan.txt"), write("plan.txt", "agent's\n")]));
  await task.question();
  rig.write("code/plan.txt", "old\nmine\n");
  await task.answer({ decision: "allow" });
  expect((await task.last()).results[1]).toContain("has changed since you last saw it");
  expect(readFileSync(inside("plan.txt"), "utf8")).toBe("old\nmine\n");
});

test("the approval of an edit in a minified file shows the change with its surroundings", async () => {
  const filler = "a=1;".repeat(100_000);
  rig.write("code/built/min.js", `${filler}rate=2;${filler}`);
  const { shown = "" } = await allowed(edit("built/min.js", "rate=2", "rate=3"));
  expect(shown.length).toBeLessThan(3000);
  expect(shown).toMatch(/^-.*unchanged characters.*rate=2;.*^\+.*rate=3;/ms);
  expect(readFileSync(inside("built/min.js"), "utf8")).toBe(`${filler}rate=3;${filler}`);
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
