import type { CallResult } from "@/server/core/commands";
import { howItEnded } from "@/server/core/processes";
import { byteLength, cutMiddle } from "@/server/core/text";
import { describe } from "@/server/core/wording";
import type { ProcessReport } from "./background-port";
import type { MayWrite } from "./sandbox-paths";

/** Enough for the exit code and a last line, however little room the model has. */
const SHORTEST_EXCERPT = 100;

/** Long output is cut in the middle, since its end usually matters most. */
export function resultOf(outcome: CallResult["outcome"], lines: string[], resultBytes: number): CallResult {
  const whole = lines.filter(Boolean).join("\n").trimEnd();
  let length = resultBytes;
  while (length > SHORTEST_EXCERPT && byteLength(cutMiddle(whole, length)) > resultBytes)
    length = Math.floor(length * 0.95);
  return { outcome, output: cutMiddle(whole, length), whole };
}

export function linesOf({ id, ending, output, skipped }: ProcessReport): string[] {
  return [
    `Background process ${id} ${ending ? howItEnded(ending, describe) : "is running"}.`,
    skipped > 0 ? `[Cut here: ${skipped} characters left out.]` : "",
    output || "No new output.",
  ];
}

const WRITE_FAILED = /Read-only file system|EROFS|could not write index/;
const LOOKUP_FAILED = /EAI_AGAIN|Temporary failure in name resolution/;

/** What the model can do about a failure that the sandbox seems to have caused. */
export function adviceOn(command: string, output: string, mayWrite: MayWrite, isCheckout: boolean): string[] {
  const advice: string[] = [];
  if (LOOKUP_FAILED.test(output))
    advice.push("Only programs that use HTTPS_PROXY can reach hosts. Node's fetch needs NODE_USE_ENV_PROXY=1.");
  if (!WRITE_FAILED.test(output)) return advice;
  if (mayWrite === "nothing") advice.push("The workspace was read-only for this command. /tmp is writable.");
  else if (/\.git\/(config|hooks)\b/.test(output))
    advice.push("No sandboxed command can change git's configuration or hooks.");
  else if (mayWrite === "files" && !isCheckout && /\bgit\b/.test(`${command} ${output}`))
    advice.push(".git was read-only. If the command has to change it, repeat it with write_git: true.");
  return advice;
}
