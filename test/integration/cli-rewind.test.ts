import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { commandLineOf, failed } from "@/test/support/cli";
import { inTurn, read, write } from "@/test/support/files";
import { Folder } from "@/test/support/git";
import { ask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ workspace: "repo", permissions: { allow: ["write_file", "lab__deploy"] } }),
  files: { "repo/a.txt": "one\n" },
});
const tiller = commandLineOf(rig);

const repo = new Folder(join(rig.folder, "repo"));

beforeAll(() => void repo.commit());

test("a person finds a step, sees what a rewind does, does it, undoes it and forks", async () => {
  const child = rig.plan();
  const calls = [
    write("kept.txt", "Kept.\n"),
    write("new.txt", "New.\n"),
    child.spawn("sync"),
    rig.lab.deploy().call,
    ask("Go?"),
  ];
  const task = await rig.start(inTurn(calls), { id: "job" });
  const question = await task.question();
  const message = await task.send("Use \u001B[2Jtabs.");
  await task.answer({ text: "Yes." });
  await task.reach("completed");

  const [tail, dryRun, unsaid] = await Promise.all([
    tiller(["tail", "job"]),
    tiller(["rewind", "job", "--step", "2", "--dry-run", "--forget", message.id]),
    tiller(["rewind", "job"]),
  ]);
  expect(tail.stdout).toMatch(/takes step 2\n(?:(?!takes step).)*calls write_file \S*new.txt/s);
  expect(unsaid).toMatchObject(failed("Give --step or --undo"));
  expect(dryRun.stdout.split("\n")).toEqual([
    expect.stringMatching(/^This undoes steps \d to 6\.$/),
    "Files that go back:",
    "    delete    new.txt",
    "Subagents that are undone:",
    `    ${await child.id()}  ${child.key}`,
    "Kept, unless you give --forget ID:",
    `    ${question.id}  answer from Owner: Yes.`,
    "Dropped:",
    expect.stringMatching(/ message from Owner: Use \P{Cc}*tabs\.$/u),
    "Cannot be undone:",
    expect.stringContaining("step 4 of job: lab__deploy"),
  ]);

  rig.write("repo/new.txt", "The person's.\n");
  expect(await tiller(["rewind", "job", "--step", "2"])).toMatchObject(failed("so it needs --no-files:\n    new.txt"));
  rig.write("repo/new.txt", "New.\n");
  const rewound = await tiller([
    "rewind",
    "job",
    "--step",
    "2",
    "--forget",
    message.id,
    "--model",
    "test:other",
    "Try",
    "again.",
  ]);
  expect([rewound.stderr, rewound.stdout]).toEqual([dryRun.stdout, expect.stringContaining("Rewound job to step 2")]);
  const last = await task.last();
  expect([last.count("Try again."), last.count("tabs."), last.body.model, repo.text("new.txt")]).toEqual([
    1,
    0,
    "other",
    null,
  ]);

  expect((await tiller(["rewind", "job", "--undo"])).exitCode).toBe(0);
  await task.reach("completed");
  await tiller(["rewind", "job", "--step", "1", "--no-files"]);
  await task.reach("completed");
  expect(repo.text("new.txt")).toBe("New.\n");

  expect((await tiller(["fork", "job", "--step", "1", "--id", "other", "-"], { input: "Another way." })).stdout).toBe(
    "other",
  );
  expect(await tiller(["tail", "other"])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/is a fork of job, from step 1.*Another way\./s),
  });
});

test("a run shows that it is stuck, and a person answers it, and sends, lists and ends a standing message", async () => {
  const child = rig.plan(inTurn(Array.from({ length: 8 }, () => read("a.txt"))));
  const root = rig.plan([{ calls: [child.spawn("sync")] }]);
  const run = tiller(["run", "--id", "loop", "worker", root.prompt]);
  const question = await child.question();
  await run.shows(`tiller answer ${question.id} TEXT, or --allow`);

  await tiller(["steer", "loop", "--standing", "Never touch the migrations."]);
  await tiller(["answer", await child.id(), "Look in docs."]);
  expect((await run).stderr).toMatch(
    /is stuck:\n +It called read_file 8 times.*\n +- read_file .*a.txt.*\n +gets: .*one/,
  );
  const last = await child.last();
  expect([last.count("Look in docs."), last.count("Never touch")]).toEqual([1, 1]);

  const { stdout } = await tiller(["standing", await child.id()]);
  expect(stdout).toMatch(/migrations\.\n +loop +worker +Delivered in step 2\n.* Delivered in step 9\n/);
  await tiller(stdout.split("To end it: tiller ")[1]?.split(" ") ?? []);
  expect((await root.task()).standingCount).toBe(0);
});
