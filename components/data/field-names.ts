import type { Refusal } from "@/server/core/refusal";

/** What forms call the fields whose names in the API are not those words. */
const LABELS: Record<string, string> = {
  maxSteps: "Most steps",
  maxTokens: "Most tokens",
  maxSeconds: "Most seconds",
  maxCostUsd: "The budget",
  outputSchema: "The JSON Schema",
  base: "The branch",
  workspace: "The working folder",
  current: "The present password",
  taskIds: "The selection",
  q: "The search",
};

/** `limits.maxSteps` gives “Most steps”, and `comments[0].text` gives “The text”. */
function labelOf(path: string): string {
  const name =
    path
      .replaceAll(/\[\d+\]/g, "")
      .split(".")
      .at(-1) ?? path;
  return LABELS[name] ?? `The ${name.replaceAll(/([a-z])([A-Z])|_/g, "$1 $2").toLowerCase()}`;
}

/** A refusal as a form shows it: a sentence for each field that is wrong. */
export function describeRefusal({ message, fields }: Refusal["error"]): string {
  const sentences = fields?.map((field) => {
    const readsOn = /^(must|is|has|may) /.test(field.message);
    return `${labelOf(field.path)}${readsOn ? "" : ":"} ${field.message.replace(/\.?$/, ".")}`;
  });
  return sentences?.join("\n") ?? message;
}
