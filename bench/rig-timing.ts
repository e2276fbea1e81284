import { join } from "node:path";
import { execa } from "execa";
import { inTurn } from "@/test/support/files";
import type { ScriptedCall } from "@/test/support/model";
import { ROOT } from "@/test/support/process";
import type { Rig } from "@/test/support/rig";
import { median } from "./measure";

export const TIMES = 5;

/** From one request of a task to its next, which is the whole of a step but for the model's own time. */
export async function stepTime(rig: Rig, call: (time: number) => ScriptedCall, fields: object = {}): Promise<number> {
  const task = await rig.start(inTurn(Array.from({ length: TIMES }, (_, time) => call(time))), fields);
  await task.reach("completed");
  const { requests } = task;
  return median(requests.slice(1).map(({ at }, index) => at - (requests[index]?.at ?? 0)));
}

export const runTiller = (rig: Rig, ...args: string[]): Promise<unknown> =>
  execa(process.execPath, [join(ROOT, "bin/tiller.js"), ...args], {
    cwd: rig.folder,
    env: { HOME: rig.folder },
    extendEnv: false,
  });
