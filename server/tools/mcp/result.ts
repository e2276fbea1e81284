import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { CallResult } from "@/server/core/commands";
import { isTooDeep, TOO_DEEP } from "@/server/core/nesting";

/** A block of a result, as text. */
const Block = z
  .union([
    z.object({ text: z.string() }).transform(({ text }) => text),
    z.object({ resource: z.object({ text: z.string() }) }).transform(({ resource }) => resource.text),
    z.object({ name: z.string(), uri: z.string() }).transform(({ name, uri }) => `${name}: ${uri}`),
    z.object({ type: z.string() }).transform(({ type }) => `[${type} content, which is not shown]`),
  ])
  .catch("[content that could not be read]");

const ToolResult = z.object({
  content: z.preprocess((content) => [content ?? []].flat(), z.array(Block)),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().catch(false),
});

/** A result's text, then its structured content unless the text already says the same. */
export function readResult(reply: unknown): CallResult {
  const { content, structuredContent: data, isError } = ToolResult.parse(reply);
  const texts = [...content];
  if (isTooDeep(data)) texts.push(`[The structured content is not shown, since it ${TOO_DEEP}.]`);
  else if (data !== undefined && data !== null && !repeats(content, data)) texts.push(JSON.stringify(data));
  return { outcome: isError ? "error" : "ok", output: texts.filter(Boolean).join("\n") };
}

function repeats(texts: string[], data: unknown): boolean {
  const values = texts.map(jsonIn);
  // Python's servers put any other value under "result", and give a list as one block for each item.
  const forms = [texts, values, ...texts, ...values].map((result) => ({ result }));
  return [...values, ...forms].some((form) => isDeepStrictEqual(form, data));
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
