import { z } from "zod";
import { coerce } from "@/server/core/coerce";
import { parse } from "@/server/core/inputs";
import { refuse, type Result } from "@/server/core/refusal";
import { headline } from "@/server/core/text";

type JsonSchema = { properties?: Record<string, JsonSchema>; items?: JsonSchema };

const isObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The parameters of a built-in tool: what a model is offered, and how its arguments are read. */
export class ToolParameters<Input> {
  readonly jsonSchema: Record<string, unknown>;

  constructor(private readonly schema: z.ZodType<Input>) {
    const { $schema: _, ...json } = z.toJSONSchema(schema, {
      io: "input",
      target: "draft-7",
      // Local servers compile a schema to a grammar, and fail on patterns and bounds that Tiller checks anyway.
      override: ({ jsonSchema }) => {
        for (const key of ["pattern", "maximum", "maxLength", "maxItems", "propertyNames"]) delete jsonSchema[key];
      },
    });
    this.jsonSchema = json;
  }

  /**
   * Validates a call's arguments. An unknown parameter is refused, because ignoring one, such as a misspelt
   * `replaceAll`, would do something else than the model meant.
   */
  read(sent: object, { allowUnknown = false } = {}): Result<Input> {
    const input = withoutNulls(coerce(this.schema, sent));
    const unknown = allowUnknown ? undefined : unknownIn(input, this.jsonSchema, "");
    return unknown ? refuse("invalid_input", unknown) : parse(this.schema, input);
  }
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
