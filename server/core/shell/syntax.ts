import { forEachChild, parse, type Command, type Redirection, type SyntaxNode, type Word } from "unbash";

/** One command of a pipeline or list. */
export type SimpleCommand = {
  /** As it is written, less the redirects that touch no file. */
  text: string;
  /**
   * Its words, with their quotes removed. Null if they do not say all that it does: it has a substitution, an
   * assignment or a redirect to a file, or it is a loop or the like.
   */
  words: string[] | null;
  /** A word such as `*` or `-de*` could become an option, through the name of a file. */
  mayExpandToOption?: boolean;
};

let latest: { line: string; script: ReturnType<typeof parse> } | undefined;

/** One call's check looks at its line several times, and a deeply nested line is slow to parse. */
function scriptOf(line: string): ReturnType<typeof parse> {
  if (latest?.line !== line) latest = { line, script: parse(line) };
  return latest.script;
}

/** Splits a command line at its pipes and list operators. A line that does not parse is one command with no words. */
export function simpleCommandsIn(line: string): SimpleCommand[] {
  const script = scriptOf(line);
  const commands = script.errors?.length ? [] : split(script, line);
  return commands.length > 0 ? commands : [{ text: line, words: null }];
}

const GROUPS = new Set(["Script", "Statement", "CompoundList", "AndOr", "Pipeline", "Subshell", "BraceGroup"]);

function split(node: SyntaxNode, line: string): SimpleCommand[] {
  if (node.type === "Time" || node.type === "Negation") return [];
  if (node.type === "Redirected" && node.redirects.every(touchesNoFile)) return split(node.command, line);
  if (GROUPS.has(node.type)) return childrenOf(node).flatMap((child) => split(child, line));
  // The lines of a here-document lie outside its command, so nothing less than the whole line stands for it.
  if (nodesUnder(node).some(({ type }) => type === "HereDoc")) return [{ text: line, words: null }];
  const words = node.type === "Command" ? plainWordsOf(node) : null;
  if (!words) return [{ text: "pos" in node ? line.slice(node.pos, node.end) : line, words: null }];
  return [
    {
      text: words.map(({ text }) => text).join(" "),
      words: words.map(({ value }) => value),
      mayExpandToOption: words.some(mayExpandToOption),
    },
  ];
}

const mayExpandToOption = ({ value, parts = [] }: Word): boolean =>
  /^[-*?[]/.test(value) && parts.some(({ type }) => type === "Glob");

function plainWordsOf({ name, prefix, args, redirects }: Command): Word[] | null {
  if (!name || prefix.some(({ type }) => type === "Assignment") || !redirects.every(touchesNoFile)) return null;
  const words = [name, ...args];
  return words.every((word): word is Word => word.type === "Word" && nodesUnder(word).every(isPlain)) ? words : null;
}

const PLAIN = new Set(["Word", "Literal", "Glob", "SingleQuoted", "DoubleQuoted"]);

const isPlain = (node: SyntaxNode): boolean =>
  PLAIN.has(node.type) || (node.type === "SimpleExpansion" && node.text === "$?");

function touchesNoFile(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect" || redirect.descriptor?.type === "FileDescriptorVariable") return false;
  const target = redirect.target?.text ?? "";
  return target === "/dev/null" || (redirect.operator === ">&" && /^[12]$/.test(target));
}

/** Every command anywhere in a line, also in loops and substitutions, with its quotes removed. */
export const everyCommandIn = (line: string): string[] =>
  nodesUnder(scriptOf(line)).flatMap((node) =>
    node.type === "Command" && node.name
      ? [node.name, ...node.args].map((word) => (word.type === "Word" ? word.value : word.text)).join(" ")
      : [],
  );

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => void children.push(child));
  return children;
}

function nodesUnder(top: SyntaxNode): SyntaxNode[] {
  const nodes = [top];
  for (const node of nodes) nodes.push(...childrenOf(node));
  return nodes;
}
