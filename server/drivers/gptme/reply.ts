import { fromMarkdown } from "mdast-util-from-markdown";
import type { ReplyPart } from "@/server/core/vocabulary";

/** The tools of a subagent that runs as a thread, which records no list of its own. */
const USUAL_TOOLS = "shell ipython tmux save append patch patch_many read todo gh mcp progress complete clarify";

const THOUGHT = /<(think|thinking)>(.*?)<\/\1>/s;

const NATIVE_CALL = /^@([^\s(]+)\(([\w:.-]+)\): *(\{.*\})[ \t]*$/m;

/** gptme stores a reply as one text, with its reasoning in tags and its calls as lines or as fenced blocks. */
export function partsOf(content: string, tools: string[]): ReplyPart[] {
  const known = new Set([...USUAL_TOOLS.split(" "), ...tools]);
  return content.split(THOUGHT).flatMap((piece, index): ReplyPart[] => {
    if (index % 3 === 0) return withNativeCalls(piece, known);
    return index % 3 === 2 ? textPart(piece.replace(/<!-- think-sig: .*? -->/, ""), "reasoning") : [];
  });
}

const textPart = (text: string, type: "text" | "reasoning" = "text"): ReplyPart[] =>
  text.trim() ? [{ type, text: text.trim() }] : [];

function withNativeCalls(text: string, known: Set<string>): ReplyPart[] {
  const pieces = text.split(NATIVE_CALL);
  return pieces.flatMap((piece, index): ReplyPart[] => {
    if (index % 4 === 0) return withFencedCalls(piece, known);
    const [id = "", input = ""] = pieces.slice(index + 1, index + 3);
    return index % 4 === 1 ? [{ type: "call", id, tool: piece, input }] : [];
  });
}

function withFencedCalls(text: string, known: Set<string>): ReplyPart[] {
  const parts: ReplyPart[] = [];
  let from = 0;
  for (const node of text.includes("```") ? fromMarkdown(text).children : []) {
    if (node.type !== "code" || !node.lang || !known.has(node.lang)) continue;
    const input = JSON.stringify({ ...(node.meta && { arguments: node.meta }), content: node.value });
    parts.push(...textPart(text.slice(from, node.position?.start.offset)), {
      type: "call",
      id: "",
      tool: node.lang,
      input,
    });
    from = node.position?.end.offset ?? from;
  }
  return [...parts, ...textPart(text.slice(from))];
}
