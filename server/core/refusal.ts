import type { z } from "zod";
import type * as shapes from "./shapes";

/** An expected "no". It is a value, and has the shape of the HTTP API's error body. */
export type Refusal = z.infer<typeof shapes.Refusal>;

export type RefusalCode = Refusal["error"]["code"];

export type Result<T> = { value: T; error?: undefined } | Refusal;

export const refuse = (code: RefusalCode, message: string): Refusal => ({ error: { code, message } });

export const accept = <T>(value: T): Result<T> => ({ value });

export const noSuchTask = (id: string): Refusal => refuse("not_found", `There is no task ${id}.`);

export const noSuchQuestion = (id: string): Refusal => refuse("not_found", `There is no question ${id}.`);

export const errorText = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const idConflict = (id: string): Refusal =>
  refuse("id_conflict", `The id ${id} was already used with other content.`);
