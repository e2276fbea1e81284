import { NETWORK } from "./approvals";
import { exactRule, fits, fitsAny, parseRule } from "./permissions";
import type { Proposal } from "./questions";
import { leadingWordsOf } from "./shell/patterns";
import { onlyReads } from "./shell/reading";
import { everyCommandIn, simpleCommandsIn, type SimpleCommand } from "./shell/syntax";
import type { Approvals } from "./vocabulary";

// Decides, from the rules and a task's mode, whether a call runs, is refused or needs a person.

export type Rules = { allow: string[]; deny: string[] };

/** All that the decision rests on. An open approval has it too, so a new rule or mode can settle that. */
export type Judged = Pick<Proposal, "tool" | "subject" | "literal" | "unsandboxed" | "alwaysAsks" | "contained">;

/**
 * - `denied`: a rule denies it. `changes`: it could change something, and the task is read-only.
 * - `reading`: it runs in the sandbox that cannot write.
 * - `rule`, `auto`: a rule, or else the mode, allows it.
 */
export type Permission = "denied" | "changes" | "reading" | "rule" | "auto" | "ask";

export function permissionFor(call: Judged, mode: Approvals, { allow, deny }: Rules): Permission {
  const { tool, subject = "" } = call;
  if (denies(deny, tool, call.subject)) return "denied";
  const isSandboxed = tool === "shell" && !call.unsandboxed;
  if (isSandboxed && simpleCommandsIn(subject).every(onlyReads)) return "reading";
  const isRemote = tool === NETWORK || tool.includes("__");
  if (mode === "read_only" && !isRemote) return isSandboxed && call.contained ? "reading" : "changes";
  if (call.unsandboxed || call.alwaysAsks) return "ask";
  if (areAllowed(allow, call)) return "rule";
  return mode === "auto" && call.contained ? "auto" : "ask";
}

function areAllowed(rules: string[], call: Judged): boolean {
  if (rules.some((rule) => allowsWhole(rule, call))) return true;
  return call.tool === "shell" && !simpleCommandsIn(call.subject ?? "").some((each) => needsRule(rules, each));
}

/** Whether a rule allows a call, or one of the commands in it. */
export const helpsAllow = (rule: string, call: Judged): boolean =>
  allowsWhole(rule, call) ||
  (call.tool === "shell" && simpleCommandsIn(call.subject ?? "").some((command) => allowsCommand(rule, command)));

function allowsWhole(rule: string, { tool, subject, literal }: Judged): boolean {
  const pattern = parseRule(rule);
  // A wildcard among the tools, such as `*`, opens no host.
  if (tool === NETWORK) return pattern.tool === NETWORK && allowsHost(pattern.subject ?? "*:*", subject ?? "", literal);
  if (!fits(pattern.tool, tool)) return false;
  if (pattern.subject === undefined) return true;
  if (subject === undefined) return false;
  return tool === "shell" ? rule === exactRule(tool, subject) : fits(pattern.subject, subject);
}

const needsRule = (rules: string[], command: SimpleCommand): boolean =>
  !onlyReads(command) && !rules.some((rule) => allowsCommand(rule, command));

function allowsCommand(rule: string, { text, words }: SimpleCommand): boolean {
  const { tool, subject } = parseRule(rule);
  if (tool !== "shell" || subject === undefined) return false;
  return words ? fitsCommand(subject, text) : rule === exactRule(tool, text);
}

/** `npm test *` also fits `npm test` with no arguments. */
const fitsCommand = (pattern: string, command: string): boolean =>
  fits(pattern, command) || fits(pattern, `${command} `);

/** Splits `NAME:PORT`, in which the port may be missing. */
function splitHost(host: string): { name: string; port: string | undefined } {
  const [, name = "", port] = /^(.*?)(?::(\d+|\*))?$/s.exec(host.toLowerCase()) ?? [];
  return { name, port };
}

/** Makes a pattern of hosts hold for every port, unless it names one. */
export const withAnyPort = (pattern: string): string => (splitHost(pattern).port ? pattern : `${pattern}:*`);

/** A pattern with no port allows those of the web, 80 and 443. */
function allowsHost(pattern: string, host: string, literal = false): boolean {
  const wanted = splitHost(pattern);
  const { name, port = "" } = splitHost(host);
  const fitsName = literal ? wanted.name === name : fits(wanted.name, name);
  return fitsName && (wanted.port === undefined ? ["80", "443"].includes(port) : fits(wanted.port, port));
}

/** What can start another command, redirect, or run inside an argument. */
const CHAINING = /[;&|<>$`(){}\\\n\r]/;

/** A denial also catches a command anywhere in a line, and a host on any port unless it names one. */
export function denies(rules: string[], tool: string, subject?: string): boolean {
  const matching = rules.map(parseRule).filter((rule) => fits(rule.tool, tool));
  const patterns = matching.flatMap((rule) => rule.subject ?? []);
  if (patterns.length < matching.length) return true;
  if (patterns.length === 0 || subject === undefined) return false;
  if (tool === NETWORK) return patterns.some((pattern) => allowsHost(withAnyPort(pattern), subject));
  if (tool !== "shell") return fitsAny(patterns, subject);
  // The plain split also finds what only another shell will parse, as in `bash -c "cd app; git push"`.
  const parts = new Set([subject, ...everyCommandIn(subject), ...subject.split(CHAINING)]);
  return [...parts].some((part) => patterns.some((pattern) => fitsCommand(pattern, part.trim())));
}

/** The rules that "Always allow" proposes, given those that there are already. None if no rule can allow the call. */
export function suggestRules(call: Judged, allow: string[]): string[] {
  const { tool, subject } = call;
  if (call.unsandboxed || call.alwaysAsks) return [];
  if (subject === undefined) return [tool];
  if (tool === NETWORK) return [exactRule(tool, subject.replace(/:(80|443)$/, ""))];
  if (tool === "shell") return rulesForLine(subject, allow);
  const folder = subject.slice(0, subject.lastIndexOf("/") + 1);
  return [folder ? exactRule(tool, folder).replace(/\)$/, "*)") : exactRule(tool, subject)];
}

const MOST_SUGGESTED = 5;

function rulesForLine(line: string, allow: string[]): string[] {
  const wholeLine = [exactRule("shell", line)];
  const rules = new Set<string>();
  for (const [index, command] of simpleCommandsIn(line).entries()) {
    if (!needsRule(allow, command)) continue;
    const leading = leadingWordsOf(command);
    // The commands before it may decide what it does, as in `cd build && rm -r *` and `find … | xargs rm`.
    if (!leading && index > 0) return wholeLine;
    rules.add(leading ? `shell(${leading} *)` : exactRule("shell", command.text));
  }
  return rules.size > MOST_SUGGESTED ? wholeLine : [...rules];
}
