import { z } from "zod";
import { coerce } from "@/server/core/coerce";
import { parse } from "@/server/core/inputs";
import { refuse, type Result } from "@/server/core/refusal";
import { headline } from "@/server/core/text";

type JsonSchema = { properties?: Record<string, JsonSchema>; items?: JsonSchema; unlisted?: boolean };

/**
 * Tiller checks these itself. Every request would pay for them, and local servers, which compile a schema to a grammar,
 * fail on some.
 */
const LEFT_OUT = [
  "pattern",
  "propertyNames",
  "minimum",
  "exclusiveMinimum",
  "maximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
];

const OBVIOUS_DEFAULTS: unknown[] = ["", ".", 0, 1];

const isObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The parameters of a built-in tool: what a model is offered, and how its arguments are read. */
export class ToolParameters<Input> {
  readonly jsonSchema: Record<string, unknown>;
  /** With the unlisted parameters too. */
  private readonly accepted: JsonSchema;

  constructor(private readonly schema: z.ZodType<Input>) {
    const { $schema: _, ...json } = z.toJSONSchema(schema, {
      io: "input",
      target: "draft-7",
      override: ({ jsonSchema }) => {
        for (const key of LEFT_OUT) delete jsonSchema[key];
        if (OBVIOUS_DEFAULTS.includes(jsonSchema.default)) delete jsonSchema.default;
      },
    });
    this.accepted = json as JsonSchema;
    this.jsonSchema = withoutUnlisted(this.accepted);
  }

  /**
   * Validates a call's arguments. An unknown parameter is refused, because ignoring one, such as a misspelt
   * `replaceAll`, would do something else than the model meant.
   */
  read(sent: object, { allowUnknown = false } = {}): Result<Input> {
    const input = withoutNulls(coerce(this.schema, sent));
    const unknown = allowUnknown ? undefined : unknownIn(input, this.accepted, "");
    return unknown ? refuse("invalid_input", unknown) : parse(this.schema, input);
  }
}

/**
 * Marks optional parameters that a tool takes, but that are left out of the schema which a model is offered. Use it
 * where a description can point to them in fewer words, such as to those of another tool.
 */
export function unlisted<Shape extends Record<string, z.ZodType>>(shape: Shape): Shape {
  const marked = Object.entries(shape).map(([name, schema]) => [name, schema.meta({ unlisted: true })]);
  return Object.fromEntries(marked) as Shape;
}

function withoutUnlisted(schema: JsonSchema): JsonSchema {
  const listed = Object.entries(schema.properties ?? {}).filter(([, property]) => !property.unlisted);
  return {
    ...schema,
    ...(schema.items && { items: withoutUnlisted(schema.items) }),
    ...(schema.properties && {
      properties: Object.fromEntries(listed.map(([name, property]) => [name, withoutUnlisted(property)])),
    }),
  };
}

/** Models write null for a parameter that they leave out, also in the items of a list. */
function withoutNulls(input: unknown): unknown {
  if (!isObject(input)) return input;
  const given = Object.entries(input).filter(([, value]) => value !== null);
  return Object.fromEntries(
    given.map(([name, value]) => [name, Array.isArray(value) ? value.map(withoutNulls) : value]),
  );
}

/** A sentence that names the parameters which the schema lacks, if there are any. */
function unknownIn(value: unknown, { properties, items }: JsonSchema, place: string): string | undefined {
  if (Array.isArray(value) && items)
    return value.map((item, index) => unknownIn(item, items, `${place}[${index}]`)).find(Boolean);
  if (!isObject(value) || !properties) return undefined;
  const unknown = Object.keys(value).filter((name) => !Object.hasOwn(properties, name));
  if (unknown.length > 0) {
    const names = headline(unknown.join(", "), 100);
    const known = Object.keys(properties).join(", ") || "none";
    return `Unknown parameter${place && ` in ${place}`}: ${names}. The parameters are: ${known}.`;
  }
  return Object.entries(value)
    .map(([name, inner]) => unknownIn(inner, properties[name] ?? {}, place ? `${place}.${name}` : name))
    .find(Boolean);
}
