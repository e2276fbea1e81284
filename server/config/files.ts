import { readFileSync } from "node:fs";
import { isPair, isSeq, LineCounter, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { coerce } from "@/server/core/coerce";
import { errorText } from "@/server/core/refusal";
import { describeIssue, validate } from "@/server/core/validation";

/** A mistake in what the operator wrote. Its message is complete without a stack. */
export class ConfigError extends Error {}

export const readText = (file: string): string => decodeText(file, () => readFileSync(file));

/** The text of a file's bytes, without a byte order mark. */
export function decodeText(file: string, readBytes: () => Buffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readBytes());
  } catch (cause) {
    const why =
      cause instanceof TypeError ? "is not UTF-8 text. Save it as UTF-8." : `cannot be read: ${errorText(cause)}`;
    throw new ConfigError(`${file} ${why}`, { cause });
  }
}

/** The line ending that a text has first. */
export const lineEndingOf = (text: string): string => /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";

/** The positions in the document are those of the text. */
export const yamlDocument = (text: string, lineCounter?: LineCounter) =>
  parseDocument(text.replaceAll(/\r(?!\n)/g, "\n"), { lineCounter, merge: true });

/** Parses and validates YAML, or JSON. Each mistake is named with its line and key. */
export function parseYaml<T>(file: string, text: string, schema: z.ZodType<T>): T {
  const lineCounter = new LineCounter();
  const document = yamlDocument(text, lineCounter);
  const [syntax] = document.errors;
  if (syntax) throw new ConfigError(`${file}: ${syntax.message}${aboutNoBreakSpace(text)}`);

  visit(document, {
    Alias(_, { source, range }) {
      if (text.includes(`&${source}`)) return;
      throw new ConfigError(`${file}, line ${lineCounter.linePos(range?.[0] ?? 0).line}: put *${source} in quotes.`);
    },
    // What is passed to another program stays as it is written, so that 0123 does not become 123.
    Scalar(key, node, path) {
      const passedOn = path.some(
        (above) =>
          isPair(above) &&
          ["args", "env", "setup", "copy", "headers", "secret", "client_id", "client_secret"].includes(
            String(above.key),
          ),
      );
      if (passedOn && key !== "key" && node.value !== null && typeof node.value !== "string") node.value = node.source;
    },
  });
  // A key with nothing after it counts as left out.
  const written: unknown = document.toJS({ reviver: (_, value) => value ?? undefined }) ?? {};
  // A bare list is a subagents-pydantic-ai spec file.
  const parsed = validate(schema, coerce(schema, Array.isArray(written) ? { subagents: written } : written));
  if (parsed.success) return parsed.data;

  const lineOf = (path: PropertyKey[]): number => {
    const offset = (document.getIn(path, true) as { range?: number[] } | undefined)?.range?.[0];
    if (offset !== undefined) return lineCounter.linePos(offset).line;
    return path.length > 0 ? lineOf(path.slice(0, -1)) : 1;
  };
  const lines = parsed.error.issues.map((issue) => {
    const path = issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    // A bare list was parsed as the value of `subagents`, a key that the file itself does not have.
    return `${file}, line ${lineOf(isSeq(document.contents) ? path.slice(1) : path)}: ${describeIssue(issue)}`;
  });
  throw new ConfigError(lines.join("\n") + aboutNoBreakSpace(text));
}

/** Text copied from a web page has these where YAML needs a space, and no editor shows the difference. */
function aboutNoBreakSpace(text: string): string {
  const index = text.split("\n").findIndex((line) => /^ *(- *)?([\w-]+:)?\u00A0/.test(line));
  return index < 0 ? "" : `\nLine ${index + 1} has a no-break space. Type an ordinary space in its place.`;
}
