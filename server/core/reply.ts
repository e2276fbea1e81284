import { isTooDeep } from "./nesting";
import type { CallPart, ReplyPart } from "./vocabulary";

export const callsOf = (parts: ReplyPart[]): CallPart[] => parts.filter((part) => part.type === "call");

export const textOf = (parts: ReplyPart[], type: "text" | "reasoning" = "text"): string =>
  parts.flatMap((part) => (part.type !== "call" && part.type === type && part.text ? [part.text] : [])).join("\n\n");

/** The text of a reply that can be a result: all but its commentary. Empty if that is blank. */
export function answerOf(parts: ReplyPart[]): string {
  const text = textOf(parts.filter((part) => part.type === "call" || !part.commentary));
  return /\S/.test(text) ? text : "";
}

/** A call's arguments, or null if the model did not write a JSON object, or wrote one too deep to handle. */
export function parseInput(input: string): Record<string, unknown> | null {
  try {
    const value: unknown = JSON.parse(input.trim() || "{}");
    const isUsable = typeof value === "object" && !Array.isArray(value) && !isTooDeep(value);
    return isUsable ? (value as Record<string, unknown> | null) : null;
  } catch {
    return null;
  }
}
