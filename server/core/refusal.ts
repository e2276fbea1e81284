import type { TaskStatus } from "./vocabulary";

export type RefusalCode =
  | "invalid_input"
  | "unauthenticated"
  | "forbidden"
  | "not_found"
  | "id_conflict"
  | "conflict"
  | "task_finished"
  | "task_live"
  | "already_sent"
  | "question_closed"
  | "unsupported"
  | "stale"
  | "too_large"
  | "limit_reached"
  | "unavailable";

/** An expected "no". It is a value, and has the shape of the HTTP API's error body. */
export type Refusal = { error: { code: RefusalCode; message: string; status?: TaskStatus } };

export type Result<T> = { value: T; error?: undefined } | Refusal;

export const refuse = (code: RefusalCode, message: string): Refusal => ({ error: { code, message } });

export const accept = <T>(value: T): Result<T> => ({ value });

export const noSuchTask = (id: string): Refusal => refuse("not_found", `There is no task ${id}.`);

export const noSuchQuestion = (id: string): Refusal => refuse("not_found", `There is no question ${id}.`);

export const errorText = (error: unknown): string => (error instanceof Error ? error.message : String(error));
