import { join } from "node:path";
import { expect, test } from "vitest";
import { grep, read, write } from "@/test/support/files";
import { Folder } from "@/test/support/git";
import type { ScriptedCall } from "@/test/support/model";
import { TRACED, traceFromNow, type Trace } from "@/test/support/tracing";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  env: TRACED,
  config: () => ({ workspace: "repo", permissions: { allow: ["write_file"] } }),
  files: { "repo/a.txt": "committed\n" },
});

test.for([undefined, "worktree"])("a step that only reads runs no git command (isolation: %s)", async (isolation) => {
  new Folder(join(rig.folder, "repo")).commit();
  const steps: Trace[] = [];
  let sinceLastReply: (() => Trace) | undefined;
  const reply =
    (...calls: ScriptedCall[]) =>
    () => {
      if (sinceLastReply) steps.push(sinceLastReply());
      sinceLastReply = traceFromNow(rig);
      return { calls };
    };
  const reading = reply(read("a.txt"), grep("committed"), ["list_files"]);
  const task = await rig.start([reading, reply(write(`${isolation}.txt`, "new\n")), reading, reply()], { isolation });
  await task.reach("completed");
  expect(steps.map(({ checkpoints, git }) => [checkpoints.length, git.length > 0])).toEqual([
    [0, false],
    [2, true],
    [0, false],
  ]);
});
