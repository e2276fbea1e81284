import { parse } from "yaml";
import { ConfigError } from "./files";

/** A key in lower case, without `-` and `_`. Skills spell `tools` as `allowed-tools`, and people copy that to agents. */
export const canonical = (key: string): string =>
  key
    .toLowerCase()
    .replaceAll(/[-_]/g, "")
    .replace(/^allowedtools$/, "tools");

type Field = [key: string, value: unknown];

/**
 * Splits an agent's or a skill's Markdown file. Null means that it has no front matter. `knownKeys` are the canonical
 * keys that end a description which runs over lines of examples.
 */
export function parseFrontMatter(text: string, knownKeys: string[]): { fields: Field[]; body: string } | null {
  const [first = "", ...lines] = text.trimStart().split(/\r\n?|\n/);
  if (first.trim() !== "---") return null;
  const end = lines.findIndex((line) => line.trim() === "---");
  if (end < 0) throw new ConfigError("Its front matter has no closing --- line.");
  const body = lines.slice(end + 1).join("\n");
  return { fields: fieldsOf(lines.slice(0, end), knownKeys), body: body.trim() };
}

/** Real files are often not YAML: a description has a bare colon, or runs over lines of examples. Each field is read by itself. */
function fieldsOf(lines: string[], knownKeys: string[]): Field[] {
  const fields: { key: string; text: string }[] = [];
  for (const line of lines) {
    const [, key, rest = ""] = /^["']?([A-Za-z][\w-]*)["']?\s*:(.*)$/s.exec(line) ?? [];
    const last = fields.at(-1);
    const endsField = key && (knownKeys.includes(canonical(key)) || !isInExample(last));
    if (endsField) fields.push({ key, text: rest });
    else if (last) last.text += `\n${line}`;
  }
  return fields.map(({ key, text }) => {
    const isProse = key.toLowerCase() === "description" && !/^\s*["'|>]/.test(text);
    return [key, isProse ? text.trim().replaceAll("\\n", "\n") : valueOf(text)];
  });
}

const isInExample = (field: { key: string; text: string } | undefined): boolean =>
  field?.key.toLowerCase() === "description" && field.text.includes("<example>");

function valueOf(text: string): unknown {
  try {
    return (parse(`value: ${text}`, { logLevel: "error" }) as { value: unknown }).value;
  } catch {
    return text.trim();
  }
}
