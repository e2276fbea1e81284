import type { Instant } from "./time";

// A rule is a tool's name, as in `docs__*`, and may add what the call is about, as in `shell(npm test *)`.

/** A rule that a person made from an approval. It holds in one workspace until it is revoked. */
export type SavedRule = { id: string; rule: string; workspace: string; by: string; at: Instant };

/** The tools whose calls have a subject: a command, or a path. */
export const TOOLS_WITH_SUBJECTS = ["shell", "write_file", "edit_file"];

/** What can start another command, redirect, or run inside an argument. Quotes are not trusted to disarm it. */
const CHAINING = /[;&|<>$`(){}\\\n\r]/;

/** Whether a text fits a pattern in which `*` stands for anything, and `\*` for a star. It never backtracks. */
export function fits(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split(/(?<!\\)\*/).map((part) => part.replaceAll("\\*", "*"));
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let from = first.length;
  for (const part of rest) {
    const at = text.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return text.length - last.length >= from && text.endsWith(last);
}

export const fitsAny = (patterns: string[], text: string): boolean => patterns.some((pattern) => fits(pattern, text));

export function parseRule(rule: string): { tool: string; subject?: string } {
  const [, tool = rule, subject] = /^([^(]*)\((.*)\)$/s.exec(rule) ?? [];
  return { tool, subject };
}

/** The rule that covers this call and no other subject. */
export const exactRule = (tool: string, subject?: string): string =>
  subject === undefined ? tool : `${tool}(${subject.replaceAll("*", "\\*")})`;

/** A wildcard never stretches over a chain: a chained command is covered only by a rule that spells it out. */
export function allows(rule: string, tool: string, subject?: string): boolean {
  const pattern = parseRule(rule);
  if (!fits(pattern.tool, tool)) return false;
  if (pattern.subject === undefined) return true;
  if (subject === undefined) return false;
  return tool === "shell" && CHAINING.test(subject)
    ? rule === exactRule(tool, subject)
    : fits(pattern.subject, subject);
}

/** A denial also catches a command anywhere in a chain. */
export function denies(rule: string, tool: string, subject?: string): boolean {
  const { tool: name, subject: pattern } = parseRule(rule);
  if (!fits(name, tool)) return false;
  if (pattern === undefined || subject === undefined) return pattern === undefined;
  return [subject, ...(tool === "shell" ? subject.split(CHAINING) : [])].some((part) => fits(pattern, part.trim()));
}
