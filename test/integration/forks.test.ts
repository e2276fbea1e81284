import { beforeEach, expect, test } from "vitest";
import type { Task } from "@/server/core/shapes";
import { edit, inTurn, read, write } from "@/test/support/files";
import { changedFiles, checkoutOf, editedLines, Folder, patchOf } from "@/test/support/git";
import { addedTo, goingBack, MODELS, providersAt, shell } from "@/test/support/going-back";
import type { ScriptedCall } from "@/test/support/model";
import { ask, noopCall, type ScriptedTask } from "@/test/support/rig";
import { totalSpend } from "@/test/support/spend";
import { join } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: (url) => ({
    providers: providersAt(url),
    workspace: "repo",
    workspaces: ["plain"],
    permissions: { allow: ["write_file", "edit_file", "shell"] },
  }),
  files: { "repo/a.txt": "", "plain/a.txt": "" },
});
const { fork, rewind, scriptNext } = goingBack(rig);

const repo = new Folder(rig.folder, rig.folder).at("repo");
const isolation = { isolation: "worktree" };
const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

async function ended(calls: ScriptedCall[], fields = {}): Promise<ScriptedTask> {
  const task = await rig.start(inTurn(calls), fields);
  await task.reach("completed");
  return task;
}

const linesOf = async (task: ScriptedTask) => editedLines(await patchOf(task));

beforeEach(() => void repo.reset().commit({ "a.txt": LINES }));

test("a fork adds only its own requests to the record of spend", async () => {
  const source = await ended([noopCall, noopCall]);
  const before = await totalSpend(rig);
  await fork(source, { step: 3 }, [{ tokens: 102 }]);
  expect((await totalSpend(rig)).inputTokens - before.inputTokens).toBe(100);
});

test.each(MODELS)(
  "a fork on %s begins with the step's own request, and leaves its live source alone",
  async (model) => {
    const turns = inTurn([noopCall, ask("Colour?"), ask("Size?")]).map((turn) => ({ ...turn, reasoning: "Hm." }));
    const source = await rig.start(turns, { model });
    await source.answer({ text: "Blue" });
    await source.question();
    await source.send("Queued word");
    await source.waitsWith(/./);
    const log = await source.events();

    const [made, first] = await fork(source, { step: 2, text: "New word" }, [
      { reasoning: "Anew.", calls: [noopCall] },
    ]);
    expect(addedTo(await source.request(2), first)).toMatch(
      /^[^<]*fork[^<]*Blue[^<]*Queued word[^<]*New word[^<]*workspace is now/,
    );
    expect(await made.task()).toMatchObject({ step: 2, model, forkedFrom: { taskId: await source.id(), step: 2 } });
    expect(await source.events()).toEqual(log);

    const [other = ""] = MODELS.filter((each) => each !== model);
    const [, changed] = await fork(made, { step: 2, model: other });
    expect([changed.texts("reasoning"), changed.results.length, changed.count("Blue")]).toEqual([[], 2, 1]);
    await source.control("cancel");
  },
);

test("a standing message is in force on a fork, which reads it once wherever the source did", async () => {
  const source = await ended([]);
  await source.control("continue", { text: "Keep the API", standing: true });
  await source.reach("completed");
  for (const step of [1, 2]) {
    const [made, first] = await fork(source, { step });
    expect([first.count("Keep the API"), (await made.task()).standingCount]).toEqual([1, 1]);
  }
});

test("a fork of a shared folder has its source's changes up to the step, and nothing of the person's", async () => {
  repo.put({ "a.txt": LINES.replace("1", "mine"), "mine.txt": "mine\n" });
  const source = await ended([
    edit("a.txt", "5", "five"),
    write("b.txt", "b\n"),
    edit("a.txt", "9", "nine"),
    write("c.txt", "c\n"),
  ]);
  const before = repo.git("diff");
  const [first] = await fork(source, { step: 3 }, inTurn([write("b.txt", "known\n")]));
  expect(await linesOf(first)).toEqual(["-5", "+five", "+known"]);
  expect([(await checkoutOf(first, rig.folder)).text("mine.txt"), repo.git("diff")]).toEqual([null, before]);

  // With no reflog, nothing says which commit the folder was at.
  repo.git("add", "b.txt", "c.txt");
  repo.git("commit", "--quiet", "--message", "Take some");
  repo.remove(".git/logs");
  const [second] = await fork(source, { step: 3 });
  const checkout = await checkoutOf(second, rig.folder);
  expect(["a.txt", "b.txt", "c.txt"].map((path) => checkout.text(path))).toEqual([
    LINES.replace("5", "five"),
    "b\n",
    null,
  ]);

  // A fork outlasts its source, and so does a fork of it.
  await rig.ok("DELETE", await source.path());
  await rewind(first, { step: 1 });
  await first.reach("completed");
  expect(await linesOf(first)).toEqual(["-5", "+five", "+b"]);
  const [third] = await fork(first, { step: 2 });
  expect(await linesOf(third)).toEqual(["-5", "+five", "+known"]);
});

test("a fork leaves out the person's lines whatever git does to line endings, and says when it cannot", async () => {
  repo.git("config", "core.autocrlf", "true");
  repo.commit({ "b.txt": LINES, "c.txt": LINES });
  const mine = LINES.replace("1", "mine");
  repo.put({ "a.txt": mine, "b.txt": mine.replaceAll("\n", "\r\n"), "c.txt": mine });
  const source = await ended([
    edit("a.txt", "5", "five"),
    edit("b.txt", "6", "six"),
    edit("c.txt", "mine", "mine too"),
  ]);
  const [made, first] = await fork(source, { step: 4 });
  expect(await linesOf(made)).toEqual(["-5", "+five", "-6", "+six", "-1", "+mine too"]);
  expect(first.userText).toMatch(/uncommitted lines, [^\n]* in c\.txt\./);
});

test("a fork of a checkout has its commits and its files of then, also after a merge, and merges itself", async () => {
  const commit = (name: string) => shell(`echo 1 > ${name}; git add ${name}; git commit -qm ${name}`);
  repo.commit({ ".gitignore": "*.log\n" });
  const stash = shell("echo 1 > a.txt; git stash -q");
  const source = await ended(
    [commit("first"), write("draft", "1\n"), write("plan.log", "1\n"), stash, commit("second")],
    isolation,
  );
  const [made, first] = await fork(
    source,
    { step: 5 },
    inTurn([shell("git status -s; git log -1 --format=%s; echo 1 > own")]),
  );
  expect((await made.last()).results.at(-1)).toContain("?? draft\nfirst");
  await made.control("merge");
  expect(repo.git("ls-tree", "--name-only", "main")).toBe(".gitignore\na.txt\ndraft\nfirst\nown");
  // What it could not be given is named, and what a branch cannot hold outlasts the merge.
  expect([first.count("in git's stash"), (await checkoutOf(made, rig.folder)).text("plan.log")]).toEqual([1, "1\n"]);

  await source.control("merge");
  const [late] = await fork(source, { step: 2 }, inTurn([shell("ls")]));
  expect((await late.last()).results.at(-1)).toMatch(/a\.txt\nfirst(?!\n[a-z])/);
});

test("a fork keeps what a resolve brought into its source's checkout", async () => {
  repo.commit({ "b.txt": "b\n" });
  const source = await ended([edit("a.txt", "1", "one"), edit("b.txt", "b", "the task's")], isolation);
  repo.commit({ "a.txt": LINES.replace("9", "nine"), "b.txt": "the person's\n" });
  for (const [verb, body, command] of [
    ["resolve", {}, "echo both > b.txt"],
    ["continue", { text: "More" }, "echo 1 > c.txt"],
  ] as const) {
    scriptNext(source, inTurn([shell(command)]));
    await source.control(verb, body);
    await source.reach("completed");
  }
  const [made] = await fork(source, { step: 6 });
  const [ofFork] = await fork(made, { step: 1 });
  for (const task of [made, ofFork]) expect(await linesOf(task)).toEqual(["-1", "+one", "-the person's", "+both"]);
});

test("a fork of a subagent is a run of its own, and a parent's fork cannot reach the subagents", async () => {
  const child = rig.plan(inTurn([write("child.txt", "1\n"), read("a.txt"), write("late.txt", "1\n")]));
  const parent = await ended([write("parent.txt", "1\n"), child.spawn("sync")]);
  const log = await parent.events();
  const [ofChild] = await fork(child, { step: 3 }, inTurn([write("a.txt", "known\n")]));
  expect(await changedFiles(ofChild)).toEqual(["modified a.txt", "added child.txt", "added parent.txt"]);
  expect([(await ofChild.task()).parentId, await parent.events()]).toEqual([null, log]);

  const [ofParent, first] = await fork(parent, { step: 3 }, inTurn([["check_task", { task_id: await child.id() }]]));
  expect([first.count("out of your reach"), (await ofParent.last()).results.at(-1)]).toEqual([
    1,
    expect.stringMatching(/no subagent/i),
  ]);
  expect(await changedFiles(ofParent)).toEqual(["added child.txt", "added late.txt", "added parent.txt"]);
});

test("a fork needs a repository, is made once for one id, and is as private as its source", async () => {
  const plain = await ended([], { workspace: `${rig.folder}/plain` });
  expect(await plain.refused("fork", { step: 1 })).toMatchObject({ code: "unsupported" });

  const [ann, bob] = await Promise.all([join(rig, "Ann", "operator"), join(rig, "Bob", "operator")]);
  const source = rig.plan();
  const { id } = await ann.ok<Task>("POST", "/tasks", { agent: "worker", prompt: source.prompt, private: true });
  await source.request(1);
  const path = `/tasks/${id}/fork`;
  const body = { id: "once", step: 1, text: "Again" };
  const statuses = [
    await bob.status("POST", path, body),
    await ann.status("POST", path, { step: 9 }),
    await ann.status("POST", path, body),
    await ann.status("POST", path, body),
    await ann.status("POST", path, { ...body, text: "Otherwise" }),
    await bob.status("GET", "/tasks/once"),
  ];
  expect(statuses).toEqual([404, 400, 201, 200, 409, 404]);
});
