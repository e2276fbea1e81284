import type { CallResult } from "@/server/core/commands";
import { howItEnded } from "@/server/core/processes";
import { byteLength, cutMiddle } from "@/server/core/text";
import { describe } from "@/server/core/wording";
import type { ProcessReport } from "./background-port";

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
  const status = `Background process ${id} ${ending ? howItEnded(ending, describe) : "is running"}.`;
  if (ending?.cause === "key_file") return [status, "Its output is not shown, since it may hold that file's keys."];
  return [status, skipped > 0 ? `[Cut here: ${skipped} characters left out.]` : "", output || "No new output."];
}
