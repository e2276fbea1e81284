import { expect, test } from "vitest";
import { NewEvent } from "@/server/core/events";
import { Folder } from "@/test/support/git";
import { checkInvariants } from "@/test/support/invariants";
import { arm, isArmed, linesIn, reviving, WITH_FAULT_POINTS } from "@/test/support/kills";
import { STORIES } from "@/test/support/stories";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  env: WITH_FAULT_POINTS,
  agents: [
    { name: "impatient", ask_timeout_seconds: 0.01, retry_initial_delay: 0.01 },
    { name: "curious", tools: ["down*"] },
  ],
});

const commits = () => linesIn(rig, "commits").map((line) => line.split(" "));

const play = (name: string) =>
  reviving(rig, async () => checkInvariants(rig, (await (await STORIES[name]?.(rig))?.id()) ?? ""));

test("killed just before, and just after, each kind of commit, every story still ends as it should", async () => {
  rig.supervise();
  const down = { command: process.execPath, args: ["--version"] };
  await rig.reconfigure({ mcp_servers: { lab: { url: (await rig.lab.server).url }, down } });
  const folder = new Folder(rig.folder);
  folder.git("init", "--quiet");
  folder.git("commit", "--quiet", "--allow-empty", "--message", "Start");

  const storyWith = new Map<string, string>();
  for (const name of Object.keys(STORIES)) {
    await play(name);
    for (const [first = ""] of commits()) if (!storyWith.has(first)) storyWith.set(first, name);
  }

  for (const [first, name] of storyWith) {
    for (const point of [`before ${first}`, `after ${first}`]) {
      arm(rig, point);
      await play(name).catch((cause: unknown) =>
        Promise.reject(new Error(`The story "${name}" went wrong when killed ${point}.`, { cause })),
      );
      expect(isArmed(rig), `the server was killed ${point}`).toBe(false);
    }
  }
  // A new kind of event needs a story that makes it. Only several servers can lose a host.
  expect([...new Set(commits().flat()), "host.noted"].toSorted()).toEqual(
    NewEvent.options.map(({ shape }) => shape.type.value).toSorted(),
  );
  console.log(`Killed at ${storyWith.size * 2} points.`);
});
