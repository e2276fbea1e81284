import { isDeepStrictEqual } from "node:util";
import type { JSONSchema7 } from "@ai-sdk/provider";

const COMBINATORS = ["allOf", "anyOf", "oneOf"] as const;

/** Bounds the work for a schema that refers to itself, or nests without end. */
const MAX_BRANCHES = 200;

const isSchema = (value: unknown): value is JSONSchema7 => typeof value === "object" && value !== null;

/** What a schema says of an object: the forms that each property may take, and which properties it must have. */
type Shape = { forms: [name: string, form: unknown][]; required: string[] };

/**
 * Anthropic and OpenAI refuse a whole request if one tool's schema is not a plain object at its top. This gives one
 * object with the properties of every branch. It allows more than the original, which the tool still enforces.
 */
export function flattenTopLevel(schema: JSONSchema7): JSONSchema7 {
  const { allOf, anyOf, oneOf, not, enum: values, $ref: _, ...rest } = schema;
  if (schema.type === "object" && !(allOf ?? anyOf ?? oneOf ?? not ?? values)) return schema;

  let branches = 0;
  function shapeOf(branch: unknown): Shape {
    branches += 1;
    if (!isSchema(branch) || branches > MAX_BRANCHES) return { forms: [], required: [] };
    const [all = [], any = [], one = []] = COMBINATORS.map((key) => listOf(branch[key]).map(shapeOf));
    const certain = branch.$ref ? [...all, shapeOf(referredTo(schema, branch.$ref))] : all;
    return {
      forms: [
        ...Object.entries(branch.properties ?? {}),
        ...[...certain, ...any, ...one].flatMap(({ forms }) => forms),
      ],
      required: [
        ...listOf(branch.required),
        ...certain.flatMap(({ required }) => required),
        ...requiredByEach(any),
        ...requiredByEach(one),
      ],
    };
  }

  const { forms, required } = shapeOf(schema);
  const properties = [...Map.groupBy(forms, ([name]) => name)].map(([name, entries]) => [
    name,
    eitherOf(entries.map(([, form]) => form)),
  ]);
  // Flattening loses which properties go together, so the description says it.
  const choices = new Set([...listOf(anyOf), ...listOf(oneOf)].map((branch) => shapeOf(branch).required.join(" and ")));
  const hint = choices.size > 1 && !choices.has("") ? `Give ${[...choices].join(", or ")}.` : "";
  const plain: JSONSchema7 = {
    ...rest,
    type: "object",
    description: [schema.description, hint].filter(Boolean).join(" ") || undefined,
    properties: Object.fromEntries(properties) as JSONSchema7["properties"],
    required: [...new Set(required)],
  };
  return withReferencesKept(plain, schema);
}

/** Some generators refer from one branch to a part of another. A branch that is referred to moves to `$defs`. */
function withReferencesKept(plain: JSONSchema7, original: JSONSchema7): JSONSchema7 {
  const intoBranch = /"\$ref":"#\/(allOf|anyOf|oneOf)\/(\d+)/g;
  const moved = [...JSON.stringify(original).matchAll(intoBranch)].map(([, key, index]) => [
    `${key}_${index}`,
    referredTo(original, `#/${key}/${index}`),
  ]);
  if (moved.length === 0) return plain;
  const $defs = { ...plain.$defs, ...(Object.fromEntries(moved) as JSONSchema7["$defs"]) };
  return JSON.parse(
    JSON.stringify({ ...plain, $defs }).replaceAll(intoBranch, '"$ref":"#/$$defs/$1_$2'),
  ) as JSONSchema7;
}

const listOf = <T>(value: T[] | undefined): T[] => (Array.isArray(value) ? value : []);

const requiredByEach = (shapes: Shape[]): string[] =>
  shapes[0]?.required.filter((name) => shapes.every(({ required }) => required.includes(name))) ?? [];

function eitherOf(forms: unknown[]): unknown {
  const distinct = forms.filter((form, index) => forms.findIndex((other) => isDeepStrictEqual(other, form)) === index);
  return distinct.length > 1 ? { anyOf: distinct } : distinct[0];
}

/** Follows a pointer such as `#/$defs/Query`. */
function referredTo(root: JSONSchema7, pointer: unknown): unknown {
  const [, ...keys] = String(pointer).split("/");
  return keys.reduce<unknown>(
    (found, key) => (isSchema(found) ? (found as Record<string, unknown>)[key] : undefined),
    root,
  );
}
