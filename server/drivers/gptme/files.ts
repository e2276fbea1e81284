import { readFileSync, statSync, type Stats } from "node:fs";
import type { z } from "zod";

export const statOf = (path: string): Stats | undefined => statSync(path, { throwIfNoEntry: false });

/** Differs whenever the file does. */
export const versionOf = (stats: Stats | undefined): string => `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;

export const textIn = (file: string): string => (statOf(file)?.isFile() ? readFileSync(file, "utf8") : "");

/** Undefined for text that is half-written, or not what the schema describes. */
export function parse<T>(schema: z.ZodType<T>, text: string, read: (text: string) => unknown = JSON.parse) {
  try {
    return schema.parse(read(text.trim()));
  } catch {
    return undefined;
  }
}
