import type { BackgroundProcess, ProcessOutput } from "./processes";
import type { Result } from "./refusal";
import type { Author } from "./vocabulary";

/** What people can do with a task's background processes. */
export interface ProcessesPort {
  list(taskId: string): Promise<Result<BackgroundProcess[]>>;
  output(taskId: string, id: number, signal: AbortSignal): Promise<Result<ProcessOutput>>;
  /** A process that has already ended is left as it is. */
  stop(taskId: string, request: { id: number; by: Author }, signal: AbortSignal): Promise<Result<ProcessOutput>>;
}
