import { parse as parseYaml } from "yaml";
import { z } from "zod";

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** An item that cannot be mistaken for a sentence or a command line, whose commas would not separate items. */
const WORD = /^[\p{L}\p{N}_*.:/@~-]+$/u;

const Truth = z.stringbool();

/** A list sent as text can contain an object that contains a number sent as text, and so on. */
const ROUNDS = 4;

type Mismatch = Extract<z.core.$ZodIssue, { code: "invalid_type" | "invalid_value" }>;

/**
 * The input with each string replaced by the number, boolean, list, object or choice that it spells, where the schema
 * wants one. Models and people both put such values in quotes, and write choices in other letter case. A string that
 * spells none stays, for the schema to refuse.
 */
export function coerce(schema: z.ZodType, input: unknown): unknown {
  const root = { input };
  for (let round = 0; round < ROUNDS; round += 1) {
    const issues = schema.safeParse(root.input).error?.issues ?? [];
    const mismatches = issues.filter((issue) => issue.code === "invalid_type" || issue.code === "invalid_value");
    if (mismatches.length === 0) break;
    root.input = structuredClone(root.input);
    for (const mismatch of mismatches) convertAt(root, ["input", ...mismatch.path], mismatch);
  }
  return root.input;
}

function convertAt(container: unknown, [key = "", ...rest]: PropertyKey[], mismatch: Mismatch): void {
  if (typeof container !== "object" || container === null) return;
  const value: unknown = Reflect.get(container, key);
  if (rest.length > 0) convertAt(value, rest, mismatch);
  else if (typeof value === "string") Reflect.set(container, key, spelledBy(value.trim(), mismatch) ?? value);
}

function spelledBy(text: string, mismatch: Mismatch): unknown {
  if (mismatch.code === "invalid_value") return mismatch.values.find((choice) => choice === text.toLowerCase());
  const { expected } = mismatch;
  if (expected === "number") return NUMBER.test(text) ? Number(text) : undefined;
  if (expected === "boolean") return Truth.safeParse(text).data;
  if (expected === "object") return text.startsWith("{") ? structureIn(text) : undefined;
  if (expected !== "array") return undefined;
  if (text.startsWith("[")) return structureIn(text);
  const items = text.split(",").map((item) => item.trim());
  return items.every((item) => WORD.test(item)) ? items : undefined;
}

/** YAML reads JSON, and also the single quotes of a model that writes Python. */
function structureIn(text: string): unknown {
  try {
    return parseYaml(text, { logLevel: "error", maxAliasCount: 0 });
  } catch {
    return undefined;
  }
}
