import { isDeepStrictEqual } from "node:util";
import { parse } from "dotenv";
import { ConfigError, lineEndingOf } from "./files";

// dotenv reads a file and cannot write one. So these change the text, and have dotenv confirm that nothing else changed.

/** The lines that may assign a variable. The groups are what comes before its value, and what comes after. */
const assignmentsOf = (name: string) =>
  new RegExp(
    String.raw`^([^\S\r\n]*(?:export[^\S\r\n]+)?${name}(?:[^\S\r\n]*=|:(?=[^\S\r\n]))[^\S\r\n]*)` +
      String.raw`(?:"[^"]*"|'[^']*'|\x60[^\x60]*\x60|[^#\r\n]*?)` +
      String.raw`([^\S\r\n]*(?:#.*)?(?:\r\n|\r|\n|$))`,
    "gm",
  );

function othersIn(text: string, name: string): Record<string, string> {
  const { [name]: _, ...others } = parse(text);
  return others;
}

/** Rewrites each assignment of a variable. A line that only looks like one, inside another's quoted value, stays. */
function rewrite(text: string, name: string, lineFrom: (before: string, after: string) => string): string {
  const others = othersIn(text, name);
  let result = text;
  for (const { 0: line, 1: before = "", 2: after = "", index } of [
    ...text.matchAll(assignmentsOf(name)),
  ].toReversed()) {
    const changed = result.slice(0, index) + lineFrom(before, after) + result.slice(index + line.length);
    if (isDeepStrictEqual(othersIn(changed, name), others)) result = changed;
  }
  return result;
}

function confirmed(text: string, changed: string, name: string, value: string | undefined): string {
  if (parse(changed)[name] === value && isDeepStrictEqual(othersIn(changed, name), othersIn(text, name)))
    return changed;
  throw new ConfigError(`${name} cannot be changed without changing other lines. Edit the file by hand.`);
}

/** The text of a `.env` with a variable set, in its place if it has one. */
export function setVariable(text: string, name: string, value: string): string {
  const written = /^[\w.+/=:@-]+$/.test(value) ? value : `'${value}'`;
  // A shell that reads the file takes a # for a comment only after a space.
  const replaced = rewrite(text, name, (before, after) => before + written + after.replace(/^#/, " #"));
  if (parse(replaced)[name] === value) return confirmed(text, replaced, name, value);
  const ending = lineEndingOf(text);
  const lastEnding = /(^|[\r\n])$/.test(text) ? "" : ending;
  return confirmed(text, `${text}${lastEnding}${name}=${written}${ending}`, name, value);
}

/** The text of a `.env` without a variable. A comment on its line stays. */
export function removeVariable(text: string, name: string): string {
  const removed = rewrite(text, name, (_, after) => (after.includes("#") ? after.trimStart() : ""));
  return confirmed(text, removed, name, undefined);
}
