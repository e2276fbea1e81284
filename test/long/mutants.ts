// npm run mutants -- [PROMISE...]: plants one fault at a time in the server's build, and expects its tests to fail.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";
import { root, serverBundle } from "@/scripts/setup.js";

/** `title` picks some of the tests in the file `tests`. */
type Mutant = { promise: string; fault: string; file: string; from: string; to: string; tests: string; title?: string };

const MUTANTS: Mutant[] = [
  {
    promise: "Receipt",
    fault: "a message is called delivered once it is sent",
    file: "core/projections.ts",
    from: 'status: "sent", step',
    to: 'status: "delivered", step',
    tests: "test/server/messages",
  },
  {
    promise: "Placement",
    fault: "a step's messages are put in reverse",
    file: "core/decide/steps.ts",
    from: "mailForStep(task).map((message) => message.id)",
    to: "mailForStep(task).map((message) => message.id).reverse()",
    tests: "test/server/properties",
  },
  {
    promise: "No unread mail",
    fault: "a task completes with a message queued",
    file: "core/readiness.ts",
    from: "task.mail.length === 0 && !wantsStep(task)",
    to: "task.notices.length === 0",
    tests: "test/server/properties",
  },
  {
    promise: "Steering is not answering",
    fault: "an urgent message stands as the answer to a question",
    file: "core/decide/mail.ts",
    from: 'if (stage === "waiting")',
    to: 'if (stage === "asking") decision.finishCall(index, { outcome: "ok", output: "See the message." });\nif (stage === "waiting")',
    tests: "test/server/messages",
  },
  {
    promise: "A crash loses nothing",
    fault: "a started call is run again",
    file: "drivers/model/calls.ts",
    from: 'await task.record({ type: "startCall", call: call.index, allowedIn });',
    to: "await task.record();",
    tests: "test/server/recovery",
  },
  {
    promise: "Stop means stop",
    fault: "a parent's cancel leaves the grandchildren running",
    file: "tasks/transaction.ts",
    from: "? [top] : []), ...(await this.liveDescendants(id))]",
    to: "? [top] : [])]",
    tests: "test/server/subagents",
  },
  {
    promise: "Runs are isolated",
    fault: "a tool reaches a sibling",
    file: "tasks/scope.ts",
    from: "found?.ancestors.includes(task.id) ?",
    to: "found ?",
    tests: "test/server/subagents",
  },
  {
    promise: "The parent is informed",
    fault: "an outcome is announced twice",
    file: "core/reduce/index.ts",
    from: "!event.announced?.includes(notice.seq)",
    to: "notice",
    tests: "test/server/properties",
  },
  {
    promise: "The screen is true",
    fault: "a lost last frame goes unnoticed",
    file: "transport/socket.ts",
    from: "setInterval(pulse, PULSE_MS)",
    to: "undefined",
    tests: "e2e/truth",
  },
  {
    promise: "An ending is true",
    fault: "an empty reply completes a task",
    file: "core/reduce/steps.ts",
    from: 'if (!answer) task.lastReply = "empty";',
    to: "if (!answer) task.lastReply = null;",
    tests: "test/server/endings",
  },
  {
    promise: "Work is never silently lost",
    fault: "a revert puts back a file's old text, over what a person has written since",
    file: "workspace/checkpoints/histories.ts",
    from: "{ base: after, ours: entry, theirs: before }",
    to: "{ base: after, ours: after, theirs: before }",
    tests: "test/integration/folder-properties",
  },
  {
    promise: "Every change can be seen",
    fault: "a file that a command deletes is left out of the changes",
    file: "workspace/checkpoints/watched-folder.ts",
    from: "if (isOld && !owner && onlyNamed) continue;",
    to: "if (!change.after || (isOld && !owner && onlyNamed)) continue;",
    tests: "test/integration/folder-properties",
  },
  {
    promise: "Any step can be taken back: the history",
    fault: "a rewind forgets the messages of the undone steps",
    file: "drivers/model/history/exchanges.ts",
    from: "messages.includes(id) || answers.includes(id)",
    to: "answers.includes(id)",
    tests: "test/server/properties",
  },
  {
    promise: "Any step can be taken back: the files",
    fault: "the files go back to one step later than the history",
    file: "workspace/rewinds/calls.ts",
    from: "call.step >= step",
    to: "call.step > step",
    tests: "test/integration/fault-points-git",
    title: "a rewind in a shared folder",
  },
  {
    promise: "A standing message reaches every subagent",
    fault: "a subagent that starts later gets none",
    file: "tasks/standing.ts",
    from: "[...(await run.ancestorsOf(task)), task]",
    to: "[task]",
    tests: "test/server/properties",
  },
  {
    promise: "What leaves the sandbox always asks",
    fault: "a reading command runs unasked outside the sandbox",
    file: "core/rules.ts",
    from: 'tool === "shell" && !call.unsandboxed',
    to: 'tool === "shell"',
    tests: "test/integration/modes",
    title: "leave the sandbox",
  },
  {
    promise: "A stuck task reaches a person",
    fault: "repetition brings a reminder, and never a question",
    file: "tasks/watchers/repetition.ts",
    from: "rounds >= ROUNDS.question",
    to: "false",
    tests: "test/integration/watchers",
  },
];

function plant({ file, from, to }: Mutant): { path: string; contents: string } {
  const path = join(root, "server", file);
  const source = readFileSync(path, "utf8");
  if (source.split(from).length !== 2) throw new Error(`${file} does not hold this exactly once: ${from}`);
  return { path, contents: source.replace(from, to) };
}

async function isCaught(mutant: Mutant): Promise<boolean> {
  const { tests, title } = mutant;
  const { path, contents } = plant(mutant);
  await build({
    ...serverBundle(),
    plugins: [
      {
        name: "mutant",
        setup: (bundler) =>
          bundler.onLoad({ filter: /\.ts$/ }, (loaded) => (loaded.path === path ? { contents, loader: "ts" } : null)),
      },
    ],
  });
  const [command = "", ...args] = tests.startsWith("e2e")
    ? ["playwright", "test", "-x"]
    : ["vitest", "run", "--project", tests.startsWith("test/integration") ? "integration" : "unit", "--bail", "1"];
  const { failed, all } = await execa(command, [...args, tests, ...(title ? ["-t", title] : [])], {
    cwd: root,
    env: { NO_COLOR: "1" },
    reject: false,
    all: true,
  });
  // A server that does not start would fail any test.
  const caught = failed && /\b\d+ failed/.test(all) && !all.includes("The server exited");
  // The reason shows whether the fault was caught, or a test failed for something else.
  console.log(
    caught
      ? `${mutant.promise}\n${all
          .match(/\w*Error\b.*/g)
          ?.slice(0, 3)
          .join("\n")}\n`
      : all,
  );
  return caught;
}

// A fault whose line has changed is found at once, whichever are chosen.
for (const mutant of MUTANTS) plant(mutant);

const names = process.argv.slice(2);
const chosen = MUTANTS.filter(({ promise }) => names.length === 0 || names.some((name) => promise.includes(name)));
if (chosen.length === 0) throw new Error(`The promises are: ${MUTANTS.map(({ promise }) => promise).join("; ")}.`);

const results = [];
try {
  for (const mutant of chosen)
    results.push({ promise: mutant.promise, fault: mutant.fault, tests: mutant.tests, caught: await isCaught(mutant) });
} finally {
  rmSync(join(root, "dist"), { recursive: true });
  await build(serverBundle());
}
console.table(results);
process.exitCode = results.every(({ caught }) => caught) ? 0 : 1;
