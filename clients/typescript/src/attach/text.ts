import { inspect } from "node:util";

/** In characters. It keeps a text under the server's 1 MiB, and a report under its 8 MiB however it is escaped. */
export const LONGEST_TEXT = 340_000;

const MARK = "… [cut]";

export const clip = (text: string, length = LONGEST_TEXT): string =>
  text.length > length ? text.slice(0, length - MARK.length) + MARK : text;

/** A value that JSON cannot represent, such as a cycle, is described in a string. */
export function toJson(value: unknown): string {
  try {
    return JSON.stringify(value) ?? "";
  } catch {
    return JSON.stringify(inspect(value));
  }
}
