import { z } from "zod";
import type { CallResult } from "@/server/core/commands";
import { byteLength, cutMiddle } from "@/server/core/text";
import { defineAction, type ActionContext } from "@/server/tools/tool";
import { assessCommand } from "./assess";
import type { CommandResult } from "./protocol";

/** Enough for the exit code and a last line, however little room the model has. */
const SHORTEST_EXCERPT = 100;

export const shellTool = defineAction({
  name: "shell",
  description:
    "Runs a bash command in the workspace, with no input, and gives its output. It is usually sandboxed: it can write only in the workspace, and has no network. Whatever it starts ends with it.",
  effect: "writes",
  input: z.object({
    command: z
      .string()
      .min(1)
      .max(20_000)
      .refine((command) => !command.includes("\0"), "must not hold a NUL"),
    timeout: z.number().positive().max(3600).default(120).describe("Seconds, up to 3600"),
  }),
  assess: assessCommand,
  propose: async ({ command }) => ({ format: "command", detail: command }),
  async run({ command, timeout }, context) {
    const { shell } = context;
    const sandboxed = !(await shell.unavailableBecause());
    const result = await shell.run(command, timeout, context, sandboxed);
    return resultOf(result, timeout, context);
  },
});

/** The call's result. Long output is cut in the middle, since its end usually matters most. */
function resultOf(
  { output, exitCode, timedOut }: CommandResult,
  seconds: number,
  { signal, resultBytes }: ActionContext,
): CallResult {
  const stopped = signal.aborted && exitCode === null;
  const status = timedOut ? `Timed out after ${seconds} s.` : describeExit(exitCode, stopped);
  const whole = `${status}\n${output}`.trimEnd();
  let length = resultBytes;
  while (length > SHORTEST_EXCERPT && byteLength(cutMiddle(whole, length)) > resultBytes)
    length = Math.floor(length * 0.95);
  return { outcome: stopped ? "stopped" : exitCode === 0 ? "ok" : "error", output: cutMiddle(whole, length), whole };
}

function describeExit(exitCode: number | null, stopped: boolean): string {
  if (stopped) return "Interrupted while it ran.";
  return exitCode === null ? "Killed by a signal." : `Exit code ${exitCode}.`;
}
