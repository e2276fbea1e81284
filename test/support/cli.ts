import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { until } from "./gate";
import { INHERITED, ROOT } from "./process";
import type { Rig } from "./rig";

type Options = { cwd?: string; home?: string; env?: Record<string, string>; input?: string };

/** Gives the way to run the `tiller` command, by default in the rig's folder. `shows` waits for some of its output. */
export const commandLineOf =
  (rig: Rig) =>
  (args: string[], { cwd = rig.folder, home = cwd, env, input = "" }: Options = {}) => {
    const child = execa(process.execPath, [join(ROOT, "bin/tiller.js"), ...args], {
      cwd,
      input,
      env: { ...INHERITED, HOME: home, ...env },
      extendEnv: false,
      reject: false,
      timeout: 40_000,
    });
    let seen = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (seen += String(data)));
    return Object.assign(child, { shows: (text: string) => until(`"${text}"`, () => seen.includes(text)) });
  };

export const failed = (text: string) => ({ exitCode: 1, stdout: "", stderr: expect.stringContaining(text) });
