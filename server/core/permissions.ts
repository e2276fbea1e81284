import { NETWORK } from "./approvals";

// A rule is a tool's name, as in `docs__*`, and may add what the call is about, as in `shell(npm test *)`.
// `rules.ts` matches rules against calls.

/** What is known of a built-in tool outside `server/tools`, which lists them in `built-in.ts`. */
export type BuiltInTool = {
  name: string;
  /** False for a run tool, which an agent gets by `can_delegate` and the like, and not by its `tools`. */
  isAction: boolean;
  /** Whether its calls have a subject, such as a command or a path, that a rule can match. */
  hasSubject: boolean;
};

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

/** Why a rule could never match as its writer means it to. A denial that does nothing must not load in silence. */
export function problemInRule(rule: string, builtInTools: BuiltInTool[]): string | null {
  const { tool, subject } = parseRule(rule);
  if (tool === NETWORK)
    return subject === undefined || /^(\[[\da-f:.]+\]|[\w*-]+(\.[\w*-]+)*)(:(\d+|\*))?$/i.test(subject)
      ? null
      : "write a host's name in ASCII, with a port if you like, as in network(example.com) or network(*.example.com:8443)";
  const isBuiltIn = builtInTools.some(({ name }) => name === tool);
  const named = /^[\w*-]+$/.test(tool) && !tool.startsWith("mcp__") && (/\*|__/.test(tool) || isBuiltIn);
  if (!named) return `there is no tool "${tool}". Name one as Tiller does, such as shell, edit_file or SERVER__TOOL`;
  if (subject === undefined) return null;
  const withSubjects = builtInTools.filter(({ hasSubject }) => hasSubject).map(({ name }) => name);
  if (!withSubjects.includes(tool)) return `only ${withSubjects.join(", ")} take a pattern in brackets`;
  if (tool === "shell")
    return subject.endsWith(":*") ? `write it without the colon: shell(${subject.slice(0, -2)}*)` : null;
  return /^(\.{0,2}|~)\/|\*\*\//.test(subject)
    ? "write the path from the workspace, with no ./ before it. One * covers any depth, as in src/*.ts"
    : null;
}

/** The rule that covers this call and no other subject. */
export const exactRule = (tool: string, subject?: string): string =>
  subject === undefined ? tool : `${tool}(${subject.replaceAll("*", "\\*")})`;
