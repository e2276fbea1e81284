import { readFileSync, statSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import type { FileSides } from "@/server/core/changes";
import { after, edit, inTurn, read, write } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { changedFiles, changesOf, editedLines, Folder, patchOf } from "@/test/support/git";
import type { ScriptedCall, Turn } from "@/test/support/model";
import { ask, type ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const KEY = "dummy-key-0123456789";

const PEM = "-----BEGIN DUMMY KEY-----\nfirst-dummy-line-0123\nsecond-dummy-line-4567\n-----END DUMMY KEY-----";

const rig = sharedRig({
  config: (model) => ({
    providers: { test: { type: "openai-compatible", base_url: `${model}/v1`, api_key_env: "DUMMY_KEY" } },
    mcp_servers: { unused: { command: "true", env: { PRIVATE_KEY: "${DUMMY_PEM}" } } },
    workspace: "ws",
    workspaces: [".", "mono/app", "mono/scratch"],
    permissions: { allow: ["write_file", "edit_file", "shell"] },
  }),
  worker: { tools: ["read_file", "write_file", "edit_file", "shell"] },
  env: { DUMMY_KEY: KEY, DUMMY_PEM: PEM },
  files: { "ws/a.txt": "", "mono/app/a.txt": "", "mono/scratch/a.txt": "" },
});

const home = new Folder(rig.folder, rig.folder);
const ws = home.at("ws");
const shell = (command: string): ScriptedCall => ["shell", { command }];
const lines = (first: string, middle: string, last: string) => [first, middle, last].join("\n\n\n\n\n") + "\n";

async function run(script: Turn[], fields = {}): Promise<ScriptedTask> {
  const task = await rig.start(script, fields);
  await task.reach("completed");
  return task;
}

beforeEach(() => void ws.reset());

test("a person's edits between a task's calls are not its changes, and a revert keeps them", async () => {
  ws.put({ "a.txt": lines("1", "2", "3") });
  const task = await run([
    { calls: [edit("a.txt", "1", "first")] },
    after(
      () => ws.put({ "a.txt": lines("first", "person", "3"), "mine.txt": "mine\n" }),
      shell("sed -i s/3/third/ a.txt; echo 1 > new.txt"),
    ),
    {},
  ]);
  expect(editedLines(await patchOf(task, "?path=a.txt"))).toEqual(["-1", "+first", "-3", "+third"]);
  expect((await changesOf(task)).files).toMatchObject([
    { path: "a.txt", steps: [1, 2], commandSteps: [2] },
    { path: "new.txt" },
  ]);
  expect(editedLines(await patchOf(task, "?from=2&path=a.txt"))).toEqual(["-3", "+third"]);

  ws.put({ "new.txt": "1\nand more\n" });
  expect(await task.refused("revert")).toMatchObject({ code: "conflict", paths: ["new.txt"] });
  expect((await task.refused("revert", { paths: ["mine.txt"] }))?.code).toBe("invalid_input");
  expect(ws.text("a.txt")).toBe(lines("first", "person", "third"));
  expect((await task.control("revert", { paths: ["a.txt"] })).changes?.files).toBe(1);
  expect([ws.text("a.txt"), await changedFiles(task)]).toEqual([lines("1", "person", "3"), ["added new.txt"]]);
  expect(await changedFiles(task, "?to=2")).toEqual(["modified a.txt", "added new.txt"]);
  await task.control("continue", { text: "Go on." });
  expect((await task.request(4)).userText).toContain("reverted your changes to a.txt");
});

test("a patch applies, and a revert restores, the exact bytes of every kind of file", async () => {
  const before = {
    ".gitattributes": "* text=auto eol=lf ident\n",
    "crlf.txt": "$Id$\r\na\r\n",
    "latin.txt": Buffer.from("caf\xE9\n", "latin1"),
    "image.png": Buffer.from([137, 80, 0, 1]),
    "old name.txt": "stays\n".repeat(20),
    "run.sh": "true\n",
    "folder/x": "1\n",
    'é "q" *.txt': "1",
  };
  ws.put(before);
  const copy = home.at("copy").reset().put(before).remove(".gitattributes");
  const command = [
    "printf 'b\\r\\n' >> crlf.txt; printf '\\351\\n' >> latin.txt; printf '\\0' >> image.png; mv 'old name.txt' new.txt; chmod -x run.sh",
    "rm -r folder; echo 2 > folder; ln -s run.sh link; touch empty; echo 2 >> é*; git init -q inner; echo inner > inner/f",
  ];
  const task = await run(inTurn([shell(command.join("; "))]));
  expect(await changedFiles(task)).toEqual(
    expect.arrayContaining(["renamed new.txt", "added inner/f", "added link", "deleted folder/x"]),
  );
  const bytesIn = (folder: Folder, paths: string[]) => paths.map((path) => readFileSync(folder.at(path).path));
  const changed = [
    "crlf.txt",
    "latin.txt",
    "image.png",
    "new.txt",
    "folder",
    "link",
    "empty",
    'é "q" *.txt',
    "inner/f",
  ];
  copy.gitWith(await patchOf(task), "apply");
  expect(bytesIn(copy, changed)).toEqual(bytesIn(ws, changed));
  expect(await patchOf(task, "?path=new.txt")).toContain("rename from old name.txt");
  expect(await task.get<FileSides>("/file?path=image.png")).toMatchObject({
    old: { dataUrl: "data:image/png;base64,iVAAAQ==" },
  });

  await task.control("revert");
  expect(bytesIn(ws, Object.keys(before))).toEqual(Object.values(before).map((content) => Buffer.from(content)));
  expect([statSync(ws.at("run.sh").path).mode & 0o100, ws.text("new.txt"), await changedFiles(task)]).toEqual([
    0o100,
    null,
    [],
  ]);
});

test("ignored, large and key files are left out or listed, and a revert never deletes one that was there before", async () => {
  ws.commit({ "tracked.log": "1\n", "shrinks.bin": "x".repeat(11 * 2 ** 20) });
  ws.put({ ".gitignore": "*.log\ndata/\n", "data/precious.csv": "years of it\n", "mine.log": "mine\n" });
  const task = await run(
    inTurn([
      shell("echo 2 | tee tracked.log build.log shrinks.bin .env.local; head -c 11M /dev/zero > big.bin"),
      edit("mine.log", "mine", "agent"),
      shell("echo '*.log' > .gitignore; echo 1 > data/new.csv"),
    ]),
  );
  expect(await changedFiles(task)).toEqual([
    "modified .gitignore",
    "added data/new.csv",
    "modified mine.log",
    "modified tracked.log",
  ]);
  expect((await changesOf(task)).skipped.map(({ path }) => path).toSorted()).toEqual([
    ".env.local",
    "big.bin",
    "data/precious.csv",
    "shrinks.bin",
  ]);
  await task.control("revert");
  expect(["data/precious.csv", "mine.log", "tracked.log", "shrinks.bin"].map((path) => ws.text(path))).toEqual([
    "years of it\n",
    "mine\n",
    "1\n",
    "2\n",
  ]);
});

test("a command's changes leave out what another task's tools wrote meanwhile", async () => {
  ws.put({ "shared.txt": lines("1", "2", "3"), ".gitignore": "go\n" });
  const slow = await rig.start(
    inTurn([shell("sed -i s/1/slow/ shared.txt; until [ -e go ]; do sleep 0.05; done; sed -i s/3/end/ shared.txt")]),
  );
  await until("the command", () => ws.text("shared.txt")?.includes("slow"));
  const quick = await run(inTurn([edit("shared.txt", "2", "quick"), shell("echo 1 > quick.txt")]));
  ws.put({ go: "" });
  await slow.reach("completed");
  expect(editedLines(await patchOf(slow))).toEqual(["-1", "+slow", "-3", "+end"]);
  expect((await changesOf(quick)).files).toMatchObject([
    { path: "quick.txt", uncertain: true },
    { path: "shared.txt", additions: 1, uncertain: false },
  ]);
  await slow.control("revert");
  expect(ws.text("shared.txt")).toBe(lines("1", "quick", "3"));
});

test("a crash during a command loses none of its changes, also if the task is cancelled before it goes on", async () => {
  const task = await rig.start(inTurn([shell("echo 1 > made.txt; sleep 600"), ask("And now?")]));
  await until("the command", () => ws.text("made.txt"));
  await task.control("pause");
  await rig.restart();
  await task.control("cancel");
  expect([(await task.reach("cancelled")).changes?.files, await changedFiles(task)]).toEqual([1, ["added made.txt"]]);
});

test("in a folder of a repository, paths are from that folder, and the repository's ignore rules hold", async () => {
  const mono = home.at("mono").commit({ ".gitignore": "node_modules\n", "app/a.txt": "1\n" });
  const fields = { workspace: mono.at("app").path };
  const task = await run(inTurn([shell("echo 2 > a.txt; mkdir node_modules; touch node_modules/x")]), fields);
  expect(await changedFiles(task)).toEqual(["modified a.txt"]);
  mono.gitWith(await patchOf(task, "?path=a.txt"), "apply", "--reverse", "--check");
  await task.control("revert", { paths: ["./a.txt"] });
  expect(mono.git("status", "--porcelain")).toBe("");
});

test("a configured key is masked in a diff", async () => {
  ws.put({ "settings.js": `key = "${KEY}"\nretries = 1\n` });
  const task = await run(inTurn([read("settings.js"), edit("settings.js", "retries = 1", "retries = 2")]));
  const shown = JSON.stringify([await patchOf(task), await task.get("/file?path=settings.js")]);
  expect([shown.includes(KEY), shown.includes("retries = 2")]).toEqual([false, true]);
});

test("where no checkpoint can be taken, the task says so once and goes on", async () => {
  const task = await run(inTurn([shell("echo 1 > one.txt"), shell("true"), write("two.txt", "2\n")]), {
    workspace: rig.folder,
  });
  const warnings = (await task.events()).filter(({ type }) => type === "warning.reported");
  expect(warnings).toMatchObject([{ text: expect.stringContaining("takes no checkpoint of all of") }]);
  expect(await changesOf(task)).toMatchObject({
    files: [{ path: "two.txt" }],
    skipped: [{ path: ".", reason: /steps from 1 to 2/ }],
  });
});

test("a file that a command moved out of an ignored folder is not new, so a revert leaves it", async () => {
  const text = "line\n".repeat(20);
  ws.commit({ ".gitignore": "data/\n", "data/only-copy.csv": "years of it\n", "old.txt": text });
  const task = await run([
    { calls: [shell("sleep 0.1")] },
    { calls: [shell("mv data archive; mv old.txt new.txt; echo more >> new.txt; echo tmp >> .gitignore")] },
    {},
  ]);
  expect(await changedFiles(task)).toEqual(["modified .gitignore", "renamed new.txt"]);
  const second = await run(inTurn([shell("mkdir data; echo 1 > data/x; sleep 0.1"), shell("mv data/x x")]));
  expect(await changesOf(second)).toMatchObject({ files: [], skipped: [{ path: "x" }] });
  const aside = [
    shell("cp x y; sleep 0.1"),
    shell("sed -i.bak s/1/2/ y"),
    shell("mv y.bak data"),
    shell("mv data/y.bak ."),
  ];
  const third = await changesOf(await run(inTurn(aside)));
  expect(third).toMatchObject({ files: [{ path: "y" }, { path: "y.bak" }], skipped: [] });
  await task.control("revert");
  expect(["archive/only-copy.csv", "old.txt", "new.txt"].map((path) => ws.text(path))).toEqual([
    "years of it\n",
    text,
    null,
  ]);
});

test("a workspace is still watched once the repository around it ignores it", async () => {
  const mono = home.at("mono").commit({ ".gitignore": "node_modules\n" });
  const ignore = () => mono.put({ ".gitignore": "node_modules\nscratch/\n" });
  const task = await run([{ calls: [shell("echo 2 > a.txt")] }, after(ignore, shell("echo 1 > b.txt")), {}], {
    workspace: mono.at("scratch").path,
  });
  expect(await changedFiles(task)).toEqual(["modified a.txt", "added b.txt"]);
});

test("a revert ends a file's history, also if a person had undone it already or edits those lines later", async () => {
  ws.put({ "a.txt": lines("1", "2", "3"), "b.txt": "1\n" });
  const task = await run([
    { calls: [shell("sed -i s/1/first/ a.txt b.txt; echo 1 > new.txt")] },
    { calls: [shell("sed -i s/2/second/ a.txt")] },
    {},
    { calls: [shell("sed -i s/2/again/ a.txt")] },
    {},
  ]);
  ws.put({ "a.txt": lines("first", "second", "person"), "b.txt": "1\n" }).remove("new.txt");
  expect((await task.control("revert")).changes?.files).toBe(0);
  expect(await changedFiles(task, "?from=2")).toEqual([]);

  ws.put({ "a.txt": lines("mine", "2", "person") });
  await task.control("continue", { text: "Go on." });
  await until("the second edit", () => ws.text("a.txt")?.includes("again"));
  await task.reach("completed");
  expect(await changesOf(task)).toMatchObject({ files: [{ path: "a.txt", steps: [4] }], skipped: [] });
  await task.control("revert");
  expect(ws.text("a.txt")).toBe(lines("mine", "2", "person"));
});

test("a change that went to another task's command is listed for the task that may have made it", async () => {
  ws.put({ ".gitignore": "*.flag\n" });
  const waitFor = (name: string) => `until [ -e ${name}.flag ]; do sleep 0.05; done`;
  const writer = await rig.start(
    inTurn([shell(`touch started.flag; ${waitFor("write")}; echo 1 > made.txt; ${waitFor("end")}`)]),
  );
  await until("the command", () => ws.text("started.flag") !== null);
  await run(inTurn([shell("touch write.flag; until [ -s made.txt ]; do sleep 0.05; done")]));
  ws.put({ "end.flag": "" });
  await writer.reach("completed");
  expect((await changesOf(writer)).skipped).toMatchObject([
    { path: "made.txt", reason: expect.stringContaining("another task") },
  ]);
});

test("a merge during a command is not that command's change", async () => {
  ws.commit({ ".gitignore": "*.flag\n", "a.txt": "1\n" });
  const isolated = await run(inTurn([shell("echo 2 > a.txt")]), { isolation: "worktree" });
  const waiting = await rig.start(inTurn([shell("touch started.flag; until [ -e end.flag ]; do sleep 0.05; done")]));
  await until("the command", () => ws.text("started.flag") !== null);
  await isolated.control("merge");
  ws.put({ "end.flag": "" });
  await waiting.reach("completed");
  expect([ws.text("a.txt"), await changedFiles(waiting)]).toEqual(["2\n", []]);
});

test("a patch has no part of a configured key in a hunk's heading, on several lines or in binary form", async () => {
  const body = "\n".repeat(10);
  ws.put({
    "long.py": `${"k".repeat(60)} = "${KEY}"${body}`,
    "short.py": `def run():${body}`,
    "latin.ini": Buffer.from(`caf\xE9 = ${KEY}\n`, "latin1"),
    "image.png": `\0${KEY}`,
    "plain.bin": "\0",
    "app.pem": `${PEM}\n`,
  });
  const task = await run(inTurn([shell("echo 1 | tee -a *")]));
  const patch = await patchOf(task);
  expect(patch).not.toContain(KEY.slice(0, 10));
  expect(patch).not.toContain("dummy-line");
  expect(patch).toContain("@@ def run():");
  expect(patch.match(/GIT binary patch/g)).toHaveLength(1);
  expect(await task.get<FileSides>("/file?path=image.png")).toMatchObject({ new: { kind: "binary" } });
});

test("odd names and broken links are covered or listed", async () => {
  ws.put({ "config/a.txt": "1\n", "config/large.bin": "x".repeat(11 * 2 ** 20) });
  const task = await run(
    inTurn([
      shell("echo 1 > \"$(printf 'caf\\351')\"; echo 1 > 'git~1'"),
      shell("rm caf*"),
      shell("rm -r config; ln -s nowhere config"),
    ]),
  );
  expect.soft((await changesOf(task, "?from=2&to=2")).skipped).toMatchObject([{ reason: "Its name is not UTF-8" }]);
  expect.soft(await changedFiles(task, "?to=1")).toEqual(["added git~1"]);
  expect(await changedFiles(task, "?from=3")).toEqual(["added config", "deleted config/a.txt"]);
  await task.control("revert");
  expect([ws.text("config/a.txt"), ws.text("git~1")]).toEqual(["1\n", null]);
});
