import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import type { Task } from "@/server/core/shapes";
import { edit, write } from "./files";
import { changedFiles, changesOf, checkoutOf, type Folder } from "./git";
import { postOnce } from "./kills";
import type { Script, ScriptedCall } from "./model";
import { ScriptedTask, type Rig } from "./rig";
import { byHistory, start } from "./stories";

// Each story has one part in which the server may be killed, and must end the same way wherever that happens.

export type Scene = {
  rig: Rig;
  /** The person's repository, on `main`. */
  repo: Folder;
  /** A folder of this play's own, in which `old.txt` and `gone.txt` are committed. */
  own: string;
  /** Runs the part in which the server may be killed. It resolves once the server is up again. */
  killable: <T>(work: () => Promise<T>) => Promise<T>;
};

export const COMMITTED = { "old.txt": "old\n", "gone.txt": "gone\n" };

const BEFORE = ["old\n", "gone\n", null];
const AFTER = ["edited\n", null, "new\n"];

const ISOLATED = { isolation: "worktree" };

const filesIn = (folder: Folder, own: string) =>
  ["old", "gone", "new"].map((name) => folder.text(`${own}/${name}.txt`));

const filesAt = (repo: Folder, commit: string, own: string) =>
  ["old", "gone", "new"].map((name) => {
    const path = `${own}/${name}.txt`;
    return repo.git("ls-tree", commit, path) ? `${repo.git("show", `${commit}:${path}`)}\n` : null;
  });

/** Turns `BEFORE` into `AFTER`. It is safe to repeat. */
const change = (own: string, more = ""): ScriptedCall => [
  "shell",
  { command: `cd ${own}; echo edited > old.txt; rm -f gone.txt; echo new > new.txt; ${more}` },
];

/** Makes each call in a reply of its own, and again if a crash has left its outcome unknown. */
export const persistently =
  (...calls: ScriptedCall[]): Script =>
  ({ results }) => {
    const call = calls[results.filter((result) => !result.includes("outcome is unknown")).length];
    return call ? { calls: [call] } : { text: "Done." };
  };

async function finished(rig: Rig, script: Script, fields?: object): Promise<ScriptedTask> {
  const task = await start(rig, script, fields);
  await task.reach("completed");
  return task;
}

/** Gives a task's row, once it has checked that against the disk and the repository. */
async function trueRowOf({ rig, repo }: Scene, task: ScriptedTask): Promise<Task> {
  // The row comes first, since a request for the changes brings it up to date.
  const row = await task.task();
  const { files, merge } = await changesOf(task);
  assert.equal(row.changes?.files ?? 0, files.length, "the row counts the changed files");
  if (!row.isolated) return row;
  const branches = repo.git(
    "branch",
    "--format=%(refname:short)",
    "--list",
    `tiller/${task.key}`,
    `tiller/${task.key}-*`,
  );
  assert.equal(branches, row.branch ?? "", "the row names the task's only branch");
  assert.equal(
    row.mergeState?.onDisk,
    existsSync((await checkoutOf(task, rig.folder)).path),
    "the row knows of the checkout",
  );
  const status = merge && (merge.conflicts.length > 0 ? "conflicts" : "unmerged");
  assert.match(row.mergeState?.status ?? "", new RegExp(`^(${status ?? "merged|discarded|unchanged"})$`));
  return row;
}

/** Asks for something once, with a kill. It says whether the reply came, which must then be a yes. */
async function ask({ rig, killable }: Scene, task: ScriptedTask, verb: string, body?: object): Promise<boolean> {
  const path = await task.path(`/${verb}`);
  const status = await killable(() => postOnce(rig, path, body));
  assert.ok(status === null || status === 200, `${verb} gave ${status}`);
  return status !== null;
}

const countOf = async (task: ScriptedTask, type: string) =>
  (await task.events()).filter((event) => event.type === type).length;

async function revertIn(scene: Scene, fields: object): Promise<void> {
  const { rig, repo, own } = scene;
  const task = await finished(rig, persistently(change(own)), fields);
  const { isolated } = await task.task();
  const folder = isolated ? await checkoutOf(task, rig.folder) : repo;
  await ask(scene, task, "revert", { paths: [`${own}/old.txt`, `${own}/gone.txt`] });
  if (folder.text(`${own}/gone.txt`) === null) {
    assert.deepEqual(filesIn(folder, own), AFTER, "nothing is half reverted");
    await trueRowOf(scene, task);
    await task.control("revert", { paths: [`${own}/old.txt`, `${own}/gone.txt`] });
  }
  const { branch, changes } = await trueRowOf(scene, task);
  const reverted = ["old\n", "gone\n", "new\n"];
  assert.deepEqual([filesIn(folder, own), changes?.files], [reverted, 1]);
  if (isolated) assert.deepEqual(filesAt(repo, branch ?? "", own), reverted, "the branch follows the revert");
  await task.control("continue", { text: "Go on." });
  assert.equal((await task.last()).count("reverted your changes"), 1, "the model is told once");
  await task.control(isolated ? "discard" : "revert");
}

/** Does the work in its second step, and nothing more once it has gone back to that. */
function takenBack(own: string, work: ScriptedCall): Script {
  const calls = [write(`${own}/early.txt`, "early\n"), work];
  return (request) => {
    const call = request.count("<other way>") ? undefined : calls[request.results.length];
    return call ? { calls: [call] } : { text: "Done." };
  };
}

async function rewindIn(scene: Scene, fields: object): Promise<void> {
  const { rig, repo, own, killable } = scene;
  const commit = "isolation" in fields ? "git commit --quiet --message 'Edit' old.txt" : "";
  const task = await finished(rig, takenBack(own, change(own, commit)), fields);
  const folder = commit ? await checkoutOf(task, rig.folder) : repo;
  /** The files, the saved work, and the number of results in the model's last request. */
  const moment = async () => {
    const { branch } = await trueRowOf(scene, task);
    assert.equal(folder.text(`${own}/early.txt`), "early\n", "the earlier step's work stays");
    if (branch) {
      assert.deepEqual(filesAt(repo, branch, own), filesIn(folder, own), "the branch follows the files");
      assert.deepEqual(
        [folder.git("rev-parse", "HEAD"), folder.git("status", "--porcelain")],
        [repo.git("rev-parse", branch), ""],
      );
    }
    const hasCommit = branch !== null && /^Edit$/m.test(repo.git("log", "--format=%s", `main..${branch}`));
    return [filesIn(folder, own), hasCommit, (await task.last()).results.length];
  };

  await killable(async () => {
    await task.control("rewind", { id: "back", step: 2, text: "<other way>" });
    await task.reach("completed");
  });
  assert.deepEqual(await moment(), [BEFORE, false, 1], "the files, HEAD and the history go back together");
  assert.equal(await countOf(task, "task.rewound"), 1);

  await task.control("rewind", { undo: true, text: "Go on." });
  await task.reach("completed");
  assert.deepEqual(await moment(), [AFTER, Boolean(commit), 2], "an undo brings all of them back");
  await task.control(commit ? "discard" : "revert");
}

export const GIT_STORIES: Record<string, (scene: Scene) => Promise<void>> = {
  async "making a checkout, and saving it"(scene) {
    const { rig, repo, own, killable } = scene;
    const commit = "git commit --quiet --message 'Edit' old.txt";
    const task = await killable(() => finished(rig, persistently(change(own, commit)), ISOLATED));
    const { branch, mergeState } = await trueRowOf(scene, task);
    assert.deepEqual([filesAt(repo, branch ?? "", own), filesIn(repo, own)], [AFTER, BEFORE]);
    assert.equal(mergeState?.status, "unmerged");
    assert.equal(repo.git("log", "--format=%s", `main..${branch}`), `${task.key}\nEdit`, "the work is committed once");
    assert.equal((await checkoutOf(task, rig.folder)).git("status", "--porcelain"), "");
    await task.control("discard");
  },

  async "checkpoints in a shared folder"(scene) {
    const { rig, repo, own, killable } = scene;
    const calls = [write(`${own}/new.txt`, "new\n"), change(own)];
    const task = await killable(() => finished(rig, persistently(...calls)));
    await trueRowOf(scene, task);
    const expected = [`deleted ${own}/gone.txt`, `added ${own}/new.txt`, `modified ${own}/old.txt`];
    assert.deepEqual(await changedFiles(task), expected);
    await task.control("revert");
    assert.deepEqual(filesIn(repo, own), BEFORE);
  },

  async "a merge onto the checked-out branch"(scene) {
    const { rig, repo, own } = scene;
    const task = await finished(rig, persistently(change(own)), ISOLATED);
    repo.git("commit", "--quiet", "--allow-empty", "--only", "--message", "Move on");
    const tip = repo.git("rev-parse", "main");
    const hasReply = await ask(scene, task, "merge");
    const hasMoved = repo.git("rev-parse", "main") !== tip;
    assert.deepEqual(filesIn(repo, own), hasMoved ? AFTER : BEFORE, "nothing is half merged");
    assert.equal(repo.git("status", "--porcelain", "--", own), "");
    assert.equal((await trueRowOf(scene, task)).mergeState?.status, hasMoved ? "merged" : "unmerged");

    if (!hasReply) await task.control("merge");
    const { branch, mergeState } = await trueRowOf(scene, task);
    assert.deepEqual([filesAt(repo, "main", own), branch, mergeState?.onDisk], [AFTER, null, false]);
    assert.deepEqual([repo.git("rev-parse", "main^"), await countOf(task, "worktree.merged")], [tip, 1]);
  },

  async "a merge into a parent's checkout"(scene) {
    const { rig, repo, own } = scene;
    const child = rig.plan(persistently(change(own)));
    const calls = [write(`${own}/parent.txt`, "parent\n"), child.spawn("sync", ISOLATED)];
    const parent = await finished(rig, persistently(...calls), ISOLATED);
    const hasReply = await ask(scene, child, "merge");
    const isMerged = (await trueRowOf(scene, child)).mergeState?.status === "merged";
    const { branch } = await trueRowOf(scene, parent);
    const places = [filesIn(await checkoutOf(parent, rig.folder), own), filesAt(repo, branch ?? "", own)];
    assert.deepEqual(places, isMerged ? [AFTER, AFTER] : [BEFORE, BEFORE], "nothing is half merged");

    if (!hasReply) await child.control("merge");
    await parent.control("merge");
    assert.deepEqual([filesIn(repo, own), repo.text(`${own}/parent.txt`)], [AFTER, "parent\n"]);
    for (const task of [child, parent]) assert.equal((await trueRowOf(scene, task)).branch, null);
  },

  async "a resolve"(scene) {
    const { rig, repo, own } = scene;
    const old = `${own}/old.txt`;
    const resolve: ScriptedCall = ["shell", { command: `grep -c '^<<<<<<<' ${old}; echo both > ${old}` }];
    const script = byHistory({ calls: [edit(old, "old", "edited")] }, { text: "Done." }, { calls: [resolve] });
    const task = await finished(rig, script, ISOLATED);
    repo.put({ [old]: "theirs\n", [`${own}/gone.txt`]: "theirs\n" }).git("commit", "--message", "Edit", "--", own);
    // Tiller would otherwise notice the conflict at a moment of its own, and so pass other points in each play.
    await changesOf(task);
    await ask(scene, task, "resolve");
    if ((await task.messages()).length === 0) {
      const files = filesIn(await checkoutOf(task, rig.folder), own);
      assert.deepEqual(files, ["edited\n", "gone\n", null], "nothing is half merged");
      assert.equal((await trueRowOf(scene, task)).mergeState?.status, "conflicts");
      await task.control("resolve");
    }
    assert.match((await task.last()).results.at(-1) ?? "", /^1$|outcome is unknown/m, "the model finds one conflict");
    assert.equal((await trueRowOf(scene, task)).mergeState?.status, "unmerged");
    await task.control("merge");
    assert.deepEqual(filesIn(repo, own), ["both\n", "theirs\n", null]);
  },

  "a revert in a shared folder": (scene) => revertIn(scene, {}),

  "a revert in a checkout": (scene) => revertIn(scene, ISOLATED),

  "a rewind in a shared folder": (scene) => rewindIn(scene, {}),

  "a rewind in a checkout": (scene) => rewindIn(scene, ISOLATED),

  async "a fork"(scene) {
    const { rig, repo, own, killable } = scene;
    const source = await finished(rig, takenBack(own, change(own)));
    const fork = new ScriptedTask(rig, source.key);
    fork.knownId = `${source.key}-fork`;
    await killable(async () => {
      await source.control("fork", { id: fork.knownId, step: 2, text: "<other way>" });
      await fork.reach("completed");
    });
    const { branch } = await trueRowOf(scene, fork);
    assert.deepEqual(
      await changedFiles(fork),
      [`added ${own}/early.txt`],
      "it has the source's changes up to the step",
    );
    assert.equal(repo.git("diff", "--name-only", "main", branch ?? ""), `${own}/early.txt`, "and none of the person's");
    const last = await fork.last();
    assert.deepEqual([last.results.length, last.count("Your workspace is now")], [1, 1]);
    assert.deepEqual(filesIn(repo, own), AFTER, "the source is left alone");
    await fork.control("discard");
    await source.control("revert");
  },

  async "a discard"(scene) {
    const { rig, repo, own } = scene;
    const task = await finished(rig, persistently(edit(`${own}/old.txt`, "old", "edited")), ISOLATED);
    await ask(scene, task, "discard");
    const row = await trueRowOf(scene, task);
    if (row.mergeState?.status !== "discarded") {
      assert.equal(filesAt(repo, row.branch ?? "", own)[0], "edited\n", "nothing is half discarded");
      await task.control("discard");
    }
    const { branch, mergeState } = await trueRowOf(scene, task);
    assert.deepEqual([branch, mergeState?.onDisk, await countOf(task, "worktree.discarded")], [null, false, 1]);
  },
};
