import { headline } from "@/server/core/text";
import { bullets, type ScriptedReply, type ScriptInput } from "./script-input";

/** One thing to do to a file. It gives the file's new text, and says what it did. */
type Revision = { path: string; apply: (text: string) => { text: string; said: string } };

const COMMENT = /^> Quoted from (.+), line (\d+):\n> (.*)\n([^]*?)(?=\n\n> |(?![^]))/gm;
const CONFLICTS = /^Resolve your conflicts with \S+, in (.+)\.$/m;
const MARKED = /^<{7} .*\n([^]*?)^[|=]{7}[^]*?^>{7} .*(?:\n|$)/gm;

const NOT_UNDERSTOOD =
  "As a script, I act only on comments on the new lines in my **Changes** tab. Try `replace A with B`, `remove this`, or a time such as `1 hour` on the line that has one.";

/** Acts on a message's line comments, or resolves the conflicts that it names. `calls` are those made since it came. */
export function followUp(message: string, calls: ScriptInput["calls"]): ScriptedReply {
  const revisions = revisionsIn(message);
  const paths = [...new Set(revisions.map(({ path }) => path))];
  if (paths.length === 0) return { text: NOT_UNDERSTOOD };
  if (calls.length === 0)
    return { text: "I will look at that as it is now.", calls: paths.map((path) => ["read_file", { path }]) };

  const said: string[] = [];
  const edits: NonNullable<ScriptedReply["calls"]> = [];
  for (const path of paths) {
    const read = calls.find((call) => call.path === path && call.tool === "read_file" && call.ok);
    const before = read?.result.replaceAll(/^\d+\t/gm, "") ?? "";
    let after = before;
    const hasFailed = !read || calls.some((call) => call.path === path && !call.ok);
    for (const revision of revisions.filter((each) => each.path === path)) {
      const revised = revision.apply(after);
      after = revised.text;
      said.push(`\`${path}\`: ${hasFailed ? "I could not change it" : revised.said}.`);
    }
    if (after !== before) edits.push(["edit_file", { path, old_string: before, new_string: after }]);
  }
  if (edits.length > 0 && calls.every(({ tool }) => tool === "read_file"))
    return { text: "Changing it.", calls: edits };
  return { text: `${bullets(said)}\n\nLook at **Changes** again, and merge when it is right.` };
}

export const asksForRevision = (message: string): boolean => revisionsIn(message).length > 0;

function revisionsIn(message: string): Revision[] {
  const conflicts = (CONFLICTS.exec(message)?.[1]?.split(", ") ?? []).map((path): Revision => ({
    path,
    apply: (text) => ({ text: text.replaceAll(MARKED, "$1"), said: "I kept my side of the conflict" }),
  }));
  const comments = [...message.matchAll(COMMENT)].map(([, path = "", line, quote = "", comment = ""]): Revision => ({
    path,
    apply(text) {
      const lines = text.split("\n");
      const place = lines[Number(line) - 1] === quote ? Number(line) - 1 : lines.indexOf(quote);
      if (place < 0) return { text, said: "that line is no longer there" };
      const { replacement, said } = reviseLine(path, quote, comment.trim());
      return { text: lines.toSpliced(place, 1, ...replacement).join("\n"), said };
    },
  }));
  return [...conflicts, ...comments];
}

function reviseLine(path: string, line: string, comment: string): { replacement: string[]; said: string } {
  const lifetime = /"\d+[mhd]"/.exec(line)?.[0];
  const times = [...comment.matchAll(/\b(\d+ ?|an? |one )(m|h|d)(?:in|inute|our|r|ay)?s?\b/gi)];
  const [, amount = "", unit] = times.findLast(([time]) => `"${time}"` !== lifetime) ?? [];
  const [, old, wanted = ""] = /(?:replace|change|rename) `?(.+?)`? (?:with|to) `?(.+?)`?\.?$/im.exec(comment) ?? [];
  const replacing = (from: string, to: string) => ({
    replacement: [line.split(from).join(to)],
    said: `\`${from}\` is now \`${to}\``,
  });
  if (lifetime && unit) return replacing(lifetime, `"${Number.parseInt(amount) || 1}${unit.toLowerCase()}"`);
  if (old && line.includes(old)) return replacing(old, wanted);
  if (/^(please )?(remove|delete|drop)\b/i.test(comment)) return { replacement: [], said: "I removed the line" };
  if (path.endsWith(".json")) return { replacement: [line], said: "as a script I cannot do that, so I left the line" };
  const indent = /^\s*/.exec(line)?.[0] ?? "";
  return {
    replacement: [`${indent}// TODO: ${headline(comment, 100)}`, line],
    said: "as a script I cannot do that, so I put it in a TODO above the line",
  };
}
