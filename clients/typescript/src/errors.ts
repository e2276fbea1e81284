import type { TaskStatus } from "./api.js";

/** The codes of the server, and two of this client's: `unreachable` when no reply came, and `bad_reply` when it was not Tiller's. */
export type ErrorCode = "unreachable" | "bad_reply" | (string & {});

type Details = { httpStatus?: number; status?: TaskStatus; paths?: string[]; cause?: unknown };

export class TillerError extends Error {
  override readonly name = "TillerError";
  readonly httpStatus: number | undefined;
  /** With `task_finished`: how the task ended. */
  readonly status: TaskStatus | undefined;
  /** With `conflict`: the files that are in conflict, or in the way. */
  readonly paths: string[] | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    { httpStatus, status, paths, ...cause }: Details = {},
  ) {
    super(message, cause);
    this.httpStatus = httpStatus;
    this.status = status;
    this.paths = paths;
  }
}

export const hasCode = (error: unknown, ...codes: ErrorCode[]): error is TillerError =>
  error instanceof TillerError && codes.includes(error.code);

/** Whether the same request may succeed later. */
export const isOutage = (error: unknown): error is TillerError =>
  error instanceof TillerError && (error.code === "unreachable" || (error.httpStatus ?? 0) >= 500);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
