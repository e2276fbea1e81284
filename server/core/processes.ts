import { z } from "zod";
import { headline } from "./text";
import { Author, Timestamp } from "./vocabulary";

// Background processes: the commands of a task that run on after their call.

export const ProcessEnding = z.object({
  cause: z
    .enum(["exited", "stopped", "task_ended", "restart", "mode_narrowed", "key_file", "file_replaced", "rewind"])
    .describe("file_replaced: a file that its sandbox kept read-only was replaced, and so was no longer protected"),
  exitCode: z.int().optional().describe("If it exited by itself, and not by a signal"),
  by: Author.optional().describe("Who stopped it"),
});
export type ProcessEnding = z.infer<typeof ProcessEnding>;

export const RunningProcess = z.object({
  id: z.int().describe("From 1, in each task"),
  command: z.string(),
  sandboxed: z.boolean(),
  startedAt: Timestamp,
});
export type RunningProcess = z.infer<typeof RunningProcess>;

export const BackgroundProcess = RunningProcess.extend({
  ending: ProcessEnding.nullable().describe("Null while it runs"),
});
export type BackgroundProcess = z.infer<typeof BackgroundProcess>;

export const ProcessOutput = z.object({
  output: z.string().describe("The end of what it has printed"),
  ending: BackgroundProcess.shape.ending,
});
export type ProcessOutput = z.infer<typeof ProcessOutput>;

/** How much of a command the task's state keeps, and its notes repeat. */
export const shortCommand = (command: string): string => headline(command, 200);

/** Finishes a sentence that begins with the process. `who` names an author for the reader. */
export function howItEnded({ cause, exitCode, by }: ProcessEnding, who: (author: Author) => string): string {
  switch (cause) {
    case "exited":
      return exitCode === undefined ? "was killed by a signal" : `exited with code ${exitCode}`;
    case "stopped":
      return by ? `was stopped by ${who(by).replace(/^You$/, "you")}` : "was stopped";
    case "task_ended":
      return "was stopped, because the task's work had ended";
    case "restart":
      return "ended when Tiller stopped";
    case "mode_narrowed":
      return "was stopped, because the task's approvals became stricter";
    case "key_file":
      return "was stopped, because a key file appeared that its sandbox did not hide";
    case "file_replaced":
      return "was stopped, because a file that its sandbox protected was replaced";
    case "rewind":
      return "was stopped for a rewind";
  }
}
