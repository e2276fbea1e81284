import { expect, test } from "vitest";
import { NewEvent } from "@/server/core/events";
import { acpAgents } from "@/test/support/acp";
import { Folder } from "@/test/support/git";
import { checkInvariants } from "@/test/support/invariants";
import { arm, isArmed, linesIn, reviving, TRIES_ALL, WITH_FAULT_POINTS } from "@/test/support/kills";
import { STORIES } from "@/test/support/stories";
import { RUNS_ALL } from "@/test/support/thorough";
import { TOOL_STORIES } from "@/test/support/tool-stories";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  env: WITH_FAULT_POINTS,
  agents: [
    { name: "impatient", ask_timeout_seconds: 0.01, retry_initial_delay: 0.01 },
    { name: "curious", tools: ["down*"] },
  ],
  moreAgents: acpAgents({ choosy: ["options", "loads", "exits"] }),
});

/**
 * Commits that a request makes before it does anything else. A kill just before one leaves nothing behind, and the
 * request is repeated. The kill before `message.queued` stands for all of them.
 */
const ONLY_A_REQUEST =
  /^before (message\.(edited|withdrawn)|task\.(paused|resumed|renamed|archived)|model\.changed|option\.chosen|standing\.ended|question\.answered|failure\.dismissed|(cancel|wrap_up)\.requested)$/;

/** A kill just before one of these loses work that has been done. Of the other kills before a commit, CI makes none. */
const ALWAYS_BEFORE = ["message.queued", "reply.recorded", "call.finished", "task.rewound"];

const ALL_STORIES = { ...STORIES, ...TOOL_STORIES };

const commits = () => linesIn(rig, "commits").map((line) => line.split(" "));

const play = (name: string) =>
  reviving(rig, async () => checkInvariants(rig, (await (await ALL_STORIES[name]?.(rig))?.id()) ?? ""));

test("killed just before, and just after, each kind of commit, every story still ends as it should", async () => {
  rig.supervise();
  const down = { command: process.execPath, args: ["--version"] };
  await rig.reconfigure({ mcp_servers: { lab: { url: (await rig.lab.server).url }, down } });
  const folder = new Folder(rig.folder);
  folder.git("init", "--quiet");
  folder.git("commit", "--quiet", "--allow-empty", "--message", "Start");

  const storiesWith = new Map<string, Set<string>>();
  for (const name of Object.keys(ALL_STORIES)) {
    const before = commits().length;
    await play(name);
    for (const [first = ""] of commits().slice(before))
      storiesWith.set(first, (storiesWith.get(first) ?? new Set<string>()).add(name));
  }

  let kills = 0;
  for (const [first, names] of storiesWith) {
    for (const point of [`before ${first}`, `after ${first}`]) {
      if (!TRIES_ALL && ONLY_A_REQUEST.test(point)) continue;
      if (!TRIES_ALL && !RUNS_ALL && point.startsWith("before") && !ALWAYS_BEFORE.includes(first)) continue;
      kills += 1;
      arm(rig, point);
      // Which event a commit starts with can turn on a race, so a story may not get to the point each time.
      for (const name of [...names, ...names, ...names]) {
        if (!isArmed(rig)) break;
        await play(name).catch((cause: unknown) =>
          Promise.reject(new Error(`The story "${name}" went wrong when killed ${point}.`, { cause })),
        );
      }
      expect(isArmed(rig), `the server was killed ${point}`).toBe(false);
    }
  }
  // A new kind of event needs a story that makes it. Only several servers can lose a host.
  expect([...new Set(commits().flat()), "host.noted"].toSorted()).toEqual(
    NewEvent.options.map(({ shape }) => shape.type.value).toSorted(),
  );
  console.log(`Killed at ${kills} points.`);
});
