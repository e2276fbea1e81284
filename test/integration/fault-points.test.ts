import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { NewEvent } from "@/server/core/events";
import { checkInvariants } from "@/test/support/invariants";
import { ROOT } from "@/test/support/process";
import { STORIES } from "@/test/support/stories";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  env: { NODE_OPTIONS: `--import=${JSON.stringify(join(ROOT, "test/support/fault-points.js"))}` },
  agents: [
    { name: "impatient", ask_timeout_seconds: 0.01, retry_initial_delay: 0.01 },
    { name: "curious", tools: ["down*"] },
  ],
});

const commits = () =>
  readFileSync(join(rig.folder, "commits"), "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(" "));

async function play(name: string): Promise<void> {
  // The server may die while a story waits on the model alone, so this polls for its death.
  const reviver = setInterval(() => void rig.server.revive(), 50);
  try {
    await checkInvariants(rig, (await (await STORIES[name]?.(rig))?.id()) ?? "");
  } finally {
    clearInterval(reviver);
    await rig.server.revive();
  }
}

test("killed just before, and just after, each kind of commit, every story still ends as it should", async () => {
  rig.supervise();
  const down = { command: process.execPath, args: ["--version"] };
  await rig.reconfigure({ mcp_servers: { lab: { url: (await rig.lab.server).url }, down } });
  for (const args of [
    ["init", "--quiet"],
    [
      "-c",
      "user.name=Test",
      "-c",
      "user.email=test@localhost",
      "commit",
      "--quiet",
      "--allow-empty",
      "--message",
      "Start",
    ],
  ]) {
    execFileSync("git", args, { cwd: rig.folder });
  }

  const storyWith = new Map<string, string>();
  for (const name of Object.keys(STORIES)) {
    await play(name);
    for (const [first = ""] of commits()) if (!storyWith.has(first)) storyWith.set(first, name);
  }

  for (const [first, name] of storyWith) {
    for (const point of [`before ${first}`, `after ${first}`]) {
      rig.write("armed", point);
      await play(name).catch((cause: unknown) =>
        Promise.reject(new Error(`The story "${name}" went wrong when killed ${point}.`, { cause })),
      );
      expect(existsSync(join(rig.folder, "armed")), `the server was killed ${point}`).toBe(false);
    }
  }
  // A new kind of event needs a story that makes it. Only several servers can lose a host.
  expect([...new Set(commits().flat()), "host.noted"].toSorted()).toEqual(
    NewEvent.options.map(({ shape }) => shape.type.value).toSorted(),
  );
  console.log(`Killed at ${storyWith.size * 2} points.`);
});
