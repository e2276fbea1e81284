import { refuse, type Refusal } from "./refusal";
import { count } from "./text";

const NAMED_PATHS = 10;
const LISTED_PATHS = 1000;

export function namePaths(paths: string[]): string {
  const more = paths.length > NAMED_PATHS ? ` and ${count(paths.length - NAMED_PATHS, "other file")}` : "";
  return paths.slice(0, NAMED_PATHS).join(", ") + more;
}

/** `why` comes before the list of paths, and `advice` after it. */
export const conflictAt = (paths: string[], why: string, advice = ""): Refusal => ({
  error: {
    code: "conflict",
    message: `Nothing was changed. ${why}: ${namePaths(paths)}. ${advice}`.trim(),
    paths: paths.slice(0, LISTED_PATHS),
  },
});

export const acrossMerge = (what: string): Refusal =>
  refuse(
    "conflict",
    `${what} since then, and a rewind cannot take a merge back. Pick a later step, or fork from this one.`,
  );
