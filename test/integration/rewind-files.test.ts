import { statSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { edit, inTurn, write } from "@/test/support/files";
import { Gate, until } from "@/test/support/gate";
import { changedFiles, checkoutOf, Folder, patchOf } from "@/test/support/git";
import { goingBack, previewOf, shell } from "@/test/support/going-back";
import type { ScriptedCall } from "@/test/support/model";
import { type ScriptedTask } from "@/test/support/rig";
import { ownRig, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({
    workspace: "repo",
    workspaces: ["plain", "outer/app"],
    permissions: { allow: ["write_file", "edit_file", "shell"] },
  }),
  files: { "repo/a.txt": "", "plain/a.txt": "", "outer/app/a.txt": "" },
});
const { rewind, scriptNext } = goingBack(rig);

const home = new Folder(rig.folder, rig.folder);
const repo = home.at("repo");
const isolation = { isolation: "worktree" };
const undo = { undo: true };

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const textsOf = (folder: Folder, ...paths: string[]) => paths.map((path) => folder.text(path));

async function ended(calls: ScriptedCall[], fields = {}): Promise<ScriptedTask> {
  const task = await rig.start(inTurn(calls), fields);
  await task.reach("completed");
  return task;
}

/** Rewinds a task, which then ends without a call. */
async function takeBack(task: ScriptedTask, body: object): Promise<void> {
  scriptNext(task, []);
  await task.control("rewind", body);
  await task.reach("completed");
}

beforeEach(() => void repo.reset().commit({ "a.txt": LINES }));

test.each(["plain", "repo", "outer/app"])(
  "in %s, only the task's changes go back, and an undo returns them",
  async (name) => {
    const folder = home.at(name).put({ "a.txt": LINES, "old.txt": "old\n", "run.sh": "x\n", thing: "a file\n" });
    if (name !== "plain") home.at(name.replace("/app", "")).commit();
    folder.put({ "a.txt": LINES.replace("1", "before") });
    const command = "mv old.txt new.txt; chmod -x run.sh; rm thing; mkdir thing; printf 'a\\r\\n\\0' > thing/in";
    const task = await ended([edit("a.txt", "3", "three"), edit("a.txt", "5", "five"), shell(command)], {
      workspace: folder.path,
    });
    folder.put({ "a.txt": folder.text("a.txt")?.replace("9", "after") ?? "", "mine.txt": "mine\n" });
    const whole = await patchOf(task);
    const isRunnable = () => (statSync(folder.at("run.sh").path).mode & 0o100) > 0;

    expect((await previewOf(task, 2)).files.map(({ action, path }) => `${action} ${path}`).toSorted()).toEqual([
      "delete new.txt",
      "delete thing/in",
      "recreate old.txt",
      "recreate thing",
      "restore a.txt",
      "restore run.sh",
    ]);
    await takeBack(task, { step: 2 });
    expect([...textsOf(folder, "a.txt", "old.txt", "new.txt", "thing", "mine.txt"), isRunnable()]).toEqual([
      "before\n2\nthree\n4\n5\n6\n7\n8\nafter\n",
      "old\n",
      null,
      "a file\n",
      "mine\n",
      true,
    ]);
    expect([
      await changedFiles(task),
      await changedFiles(task, "?from=2"),
      await changedFiles(task, "?from=2&to=2"),
    ]).toEqual([["modified a.txt"], [], ["modified a.txt"]]);
    expect((await task.task()).changes).toMatchObject({ files: 1 });

    await takeBack(task, undo);
    expect([...textsOf(folder, "a.txt", "old.txt", "new.txt", "thing/in"), isRunnable()]).toEqual([
      "before\n2\nthree\n4\nfive\n6\n7\n8\nafter\n",
      null,
      "old\n",
      "a\r\n\0",
      false,
    ]);
    expect(await patchOf(task)).toBe(whole);
  },
);

test("a conflict changes nothing, a rewind can leave the files, and a revert goes back like any change", async () => {
  const task = await ended([write("b.txt", "b\n"), edit("a.txt", "5", "five"), write("c.txt", "c\n")]);
  repo.put({ "a.txt": LINES.replace("5", "mine") });
  const before = [repo.state, await task.events()];
  expect((await previewOf(task, 2)).conflicts).toEqual(["a.txt"]);
  expect(await task.refused("rewind", { step: 2, text: "Again" })).toMatchObject({
    code: "conflict",
    paths: ["a.txt"],
  });
  expect([repo.state, await task.events()]).toEqual(before);

  await takeBack(task, { step: 2, files: false });
  expect([repo.state, (await task.last()).count("Your files were left")]).toEqual([before[0], 1]);
  expect(await changedFiles(task)).toHaveLength(3);

  await task.control("revert", { paths: ["b.txt"] });
  await takeBack(task, { step: 3 });
  expect([textsOf(repo, "b.txt", "c.txt"), await changedFiles(task)]).toEqual([
    ["b\n", null],
    ["modified a.txt", "added b.txt"],
  ]);
});

test("running commands stop, and their changes go back with those of undone subagents, but not of others", async () => {
  const gate = new Gate();
  const earlier = rig.plan([{ calls: [write("earlier.txt", "1\n")], gate }]);
  const later = rig.plan(inTurn([write("later.txt", "1\n"), shell("echo 1 > child.txt; echo begun; sleep 500")]));
  const task = await rig.start([
    { calls: [earlier.spawn("async")] },
    async () => (gate.open(), await earlier.reach("completed"), { calls: [later.spawn("async")] }),
    { calls: [shell("echo 1 >> a.txt; echo begun; sleep 500")] },
  ]);
  await Promise.all([rig.watchDraft(task, "begun"), rig.watchDraft(later, "begun")]);
  const paths = ["a.txt", "child.txt", "later.txt"];
  expect((await previewOf(task, 2)).files.map(({ path }) => path).toSorted()).toEqual(paths);
  await takeBack(task, { step: 2 });
  expect(textsOf(repo, ...paths, "earlier.txt")).toEqual([LINES, null, null, "1\n"]);
  await takeBack(task, undo);
  expect(textsOf(repo, ...paths)).toEqual([`${LINES}1\n`, "1\n", "1\n"]);
  await later.control("continue", { text: "Go on." });
  expect((await later.last()).count("your changes may no longer be in the files")).toBe(1);
});

test("a checkout's HEAD, index and branch go back, and return on an undo", async () => {
  const commit = (name: string) => shell(`echo 1 > ${name}; git add ${name}; git commit -qm ${name}`);
  const task = await ended(
    [
      commit("first"),
      write("draft", "1\n"),
      commit("second"),
      shell("git switch -qc side; echo 1 > staged; git add staged"),
    ],
    isolation,
  );
  const checkout = await checkoutOf(task, rig.folder);
  const branch = (await task.task()).branch ?? "";
  const tip = repo.git("rev-parse", branch);
  expect((await previewOf(task, 3)).movesHead).toBe(true);

  await rewind(task, { step: 3 }, inTurn([shell("git status -sb; git log -1 --format=%s")]));
  expect((await task.last()).results.at(-1)).toContain(`## ${branch}\n?? draft\nfirst`);
  expect([repo.git("ls-tree", "--name-only", branch), await changedFiles(task)]).toEqual([
    "a.txt\ndraft\nfirst",
    ["added draft", "added first"],
  ]);

  await takeBack(task, undo);
  expect([repo.git("rev-parse", branch), checkout.git("rev-parse", "HEAD"), checkout.git("status", "-sb")]).toEqual([
    tip,
    tip,
    "## side",
  ]);

  // Tiller's own commit came after the last step's request.
  await rewind(task, { step: 5 }, inTurn([shell("git status -s; git log -1 --format=%s")]));
  expect((await task.last()).results.at(-1)).toContain("?? draft\n?? staged\nsecond");
  await takeBack(task, undo);

  await takeBack(task, { step: 1 });
  expect([(await task.task()).branch, checkout.git("rev-parse", "HEAD"), checkout.text("first")]).toEqual([
    null,
    repo.git("rev-parse", "main"),
    null,
  ]);
  await takeBack(task, undo);
  await task.control("merge");
  expect(repo.git("rev-parse", "main^{tree}")).toBe(repo.git("rev-parse", `${tip}^{tree}`));
  for (const body of [{ step: 2 }, { step: 2, files: false }, undo])
    expect((await task.refused("rewind", body))?.message).toContain("merged since");
});

test("a stash goes back with the files, and a rewind does not cross a merge that was made with git", async () => {
  const stash = (text: string) => `echo ${text} > a.txt; git stash push -qm ${text}`;
  const task = await ended(
    [shell(stash("early")), shell(`git stash pop; ${stash("late")}; echo 1 > b.txt`)],
    isolation,
  );
  const checkout = await checkoutOf(task, rig.folder);
  const stashed = () => [checkout.git("stash", "list").replace(/.* /, ""), checkout.git("show", "stash:a.txt")];
  await takeBack(task, { step: 2 });
  expect(stashed()).toEqual(["early", "early"]);
  await takeBack(task, undo);
  expect(stashed()).toEqual(["late", "late"]);

  repo.git("merge", (await task.task()).branch ?? "");
  expect((await task.refused("rewind", { step: 2 }))?.message).toContain("merged since");
});

test("a rewind does not cross a resolve, and after a discard it takes back only the history", async () => {
  const task = await ended([edit("a.txt", "5", "five")], isolation);
  repo.commit({ "a.txt": LINES.replace("5", "mine") });
  scriptNext(task, inTurn([shell("echo both > a.txt")]));
  await task.control("resolve");
  await task.reach("completed");
  for (const files of [true, false])
    expect((await task.refused("rewind", { step: 2, files }))?.message).toContain("merged into its checkout");
  await takeBack(task, { step: 3 });
  expect((await checkoutOf(task, rig.folder)).text("a.txt")).toContain("<<<<<<<");

  await task.control("discard");
  expect((await task.refused("rewind", { step: 3 }))?.message).toContain("discarded");
  await takeBack(task, { step: 3, files: false });
  expect((await task.last()).userText).toContain("Your earlier work was discarded");
});

test("a conflict that arises during a rewind is left and named, and a cancel waits for the rewind", async () => {
  const own = await ownRig({
    config: () => ({ workspace: "code", max_concurrent_tasks: 1, permissions: { allow: ["write_file", "edit_file"] } }),
    files: { "code/a.txt": LINES },
  });
  const code = new Folder(own.folder).at("code");
  const task = await own.start(inTurn([edit("a.txt", "5", "five"), write("b.txt", "b\n")]));
  await task.reach("completed");
  // Another task has the only worker, so the rewind is recorded and cannot be finished.
  const gate = new Gate();
  await own.start([{ gate }]);
  await gate.reached;
  const rewound = task.control("rewind", { step: 1 });
  await until("the rewind", async () => (await task.task()).rewinding);
  expect(await task.refused("rewind", { step: 2 })).toMatchObject({ code: "conflict" });
  code.put({ "a.txt": "mine\n" });
  await task.control("cancel");
  gate.open();
  await rewound;
  await task.reach("cancelled");
  expect([textsOf(code, "a.txt", "b.txt"), await changedFiles(task)]).toEqual([["mine\n", null], ["modified a.txt"]]);
  expect((await task.events()).find(({ type }) => type === "warning.reported")).toMatchObject({
    text: expect.stringContaining("a.txt: Someone else"),
  });
  await task.control("continue", { text: "Go on." });
  expect((await task.last()).userText).toMatch(/could not be taken back\]\n- a\.txt/);
});
