import type { TaskPort } from "@/server/core/ports";
import type { ProcessEnding } from "@/server/core/processes";
import type { Result } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import type { MayWrite } from "./sandbox-paths";

/** How a process stands, and what it has printed since the model last read it, but for `skipped` earlier characters. */
export type ProcessReport = { id: number; ending: ProcessEnding | null; output: string; skipped: number };

export type BackgroundRequest = {
  task: Pick<TaskPort, "state" | "transact">;
  command: string;
  /** Null runs it outside the sandbox. */
  mayWrite: MayWrite | null;
};

/** What a task's tools can do with its own background processes. */
export interface BackgroundPort {
  /** It waits a moment, so that the report shows a command that fails at once. */
  start(request: BackgroundRequest): Promise<Result<ProcessReport>>;
  read(task: TaskState, id: number): Promise<Result<ProcessReport>>;
  stop(task: TaskState, id: number): Promise<Result<ProcessReport>>;
}
