import { z } from "zod";
import manifest from "@/package.json" with { type: "json" };
import { Mail, Report, Standing } from "@/server/core/attach";
import { Attachment } from "@/server/core/attachments";
import { Changes, ChangedFile } from "@/server/core/changes";
import { NewEvent, LogPosition, TaskEvent } from "@/server/core/events";
import { StreamFrame } from "@/server/core/frames";
import { NewLineComment } from "@/server/core/inputs";
import { LineComment } from "@/server/core/line-comments";
import { isInternal, publishedFormOf } from "@/server/core/published";
import { Answer } from "@/server/core/questions";
import {
  ControlledTask,
  ControlResult,
  DriverName,
  Message,
  Question,
  Refusal,
  Task,
  TaskSummary,
} from "@/server/core/shapes";
import { SpendItem } from "@/server/core/spend";
import { Abilities, Author, Limits, TaskStatus, Timing, Usage } from "@/server/core/vocabulary";
import { DRIVER_INFO } from "@/server/drivers/registry";
import { Bytes, splitLine, type Route } from "./route";

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** The schemas that have names of their own. The TypeScript client exports a type under each name. */
const NAMED = {
  Task,
  TaskSummary,
  Message,
  Attachment,
  LineComment,
  NewLineComment,
  ChangedFile,
  Question,
  Failure: Refusal,
  ControlResult,
  ControlledTask,
  Changes,
  StreamFrame,
  Abilities,
  Answer,
  Author,
  Limits,
  TaskStatus,
  Timing,
  Usage,
  SpendItem,
  Mail,
  Report,
  Standing,
};

const AS_BYTES = { "application/octet-stream": { schema: { type: "string", format: "binary" } } };

const addressOf = (name: string): string => `#/components/schemas/${name}`;

const pascalCase = (words: string): string =>
  words.replaceAll(/(?:^|[._])(\w)/g, (_, letter: string) => letter.toUpperCase());

/** The OpenAPI document, from the routes' own schemas. A route with no `doc` serves the dashboard alone. */
export function openApi(routes: Route[]): object {
  const names = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(NAMED)) names.add(schema, { id });
  const events = describeEvents(names);

  /** A schema that has no name yet gets `id`. */
  function refer(schema: z.ZodType, id: string) {
    if (!names.has(schema)) names.add(schema, { id });
    return { $ref: addressOf(names.get(schema)?.id ?? id) };
  }

  const paths: Record<string, Record<string, object>> = {};
  for (const { line, body, query, reply, doc, created, type = "application/json" } of routes) {
    if (!doc) continue;
    const { method, path } = splitLine(line);
    const [operationId, summary] = doc;
    const name = pascalCase(operationId);
    const content = reply === Bytes ? AS_BYTES : { [type]: { schema: refer(reply, `${name}Reply`) } };
    const json = (schema: z.ZodType, id: string) => ({ "application/json": { schema: refer(schema, id) } });
    (paths[`/api${path.replaceAll(/:(\w+)/g, "{$1}")}`] ??= {})[method.toLowerCase()] = {
      operationId,
      summary,
      parameters: [...pathParameters(path), ...(query ? queryParameters(query) : [])],
      requestBody: body && {
        required: !body.safeParse({}).success,
        content: body === Bytes ? AS_BYTES : json(body, `${name}Body`),
      },
      responses: {
        ...(created && { [created]: { description: "Done", content } }),
        // An upload has no id by which it could be known again.
        ...(body !== Bytes && {
          200: { description: created ? "The id was known, and this is the first result" : "Done", content },
        }),
        default: { description: "Refused", content: json(Refusal, "Failure") },
      },
    };
  }

  const { schemas } = z.toJSONSchema(names, { io: "input", uri: addressOf, override: publish });
  // Zod puts recursive schemas here. Only internal fields have any.
  const { __shared: _recursive, ...named } = schemas;
  const components = Object.entries(named).map(([id, { $schema: _schema, $id: _id, ...schema }]) => [id, schema]);
  return {
    openapi: "3.1.0",
    info: { title: "Tiller", version: manifest.version, description: manifest.description },
    servers: [{ url: "/" }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { ...Object.fromEntries(components), ...events },
    },
  };
}

/**
 * Names a schema for each type of event, and gives the two that join them. `KnownEvent` is their union. Replies refer
 * to `Event`, which admits any other type too, so that a program built on this document can read a later server's log.
 */
function describeEvents(names: z.core.$ZodRegistry<{ id: string }>): Record<"Event" | "KnownEvent", object> {
  names.add(TaskEvent, { id: "Event" });
  const mapping: Record<string, string> = {};
  for (const { shape, description } of NewEvent.options) {
    const id = `${pascalCase(shape.type.value)}Event`;
    names.add(z.looseObject({ ...LogPosition.shape, ...shape }).meta({ description }), { id });
    mapping[shape.type.value] = addressOf(id);
  }
  const anyEvent = z.looseObject({ ...LogPosition.shape, type: z.string() });
  return {
    KnownEvent: {
      description: "An event of a type that this version of Tiller writes",
      oneOf: Object.values(mapping).map(($ref) => ({ $ref })),
      discriminator: { propertyName: "type", mapping },
    },
    Event: {
      description: "An entry of a task's log: a KnownEvent, or one of a type that a later version adds",
      ...inline(anyEvent),
      if: { properties: { type: { enum: Object.keys(mapping) } } },
      // oxlint-disable-next-line unicorn/no-thenable -- this is JSON Schema's keyword
      then: { $ref: addressOf("KnownEvent") },
    },
  };
}

function inline(schema: z.ZodType): JsonSchema {
  const { $schema: _schema, ...described } = z.toJSONSchema(schema, { io: "input", override: publish });
  return described;
}

/** Edits the JSON Schema that Zod has written for one schema, so that it says only what the API promises. */
function publish({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: JsonSchema }): void {
  if (zodSchema === DriverName) jsonSchema.enum = DRIVER_INFO.map(({ name }) => name);
  const looser = publishedFormOf(zodSchema);
  if (looser) {
    for (const keyword of Object.keys(jsonSchema)) delete jsonSchema[keyword];
    Object.assign(jsonSchema, inline(looser));
  }
  for (const [name, field] of Object.entries<z.ZodType>(zodSchema instanceof z.ZodObject ? zodSchema.shape : {})) {
    if (!isInternal(field)) continue;
    delete jsonSchema.properties?.[name];
    jsonSchema.required = jsonSchema.required?.filter((other) => other !== name);
    jsonSchema.additionalProperties = {};
  }
  // These bounds are JavaScript's and not the API's, and the format says all that the pattern does.
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.format === "date-time") delete jsonSchema.pattern;
}

const pathParameters = (path: string): object[] =>
  [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({ name, in: "path", required: true, schema: { type: "string" } }));

/** A query is text on the wire, and is described by the types that the server reads it as. */
function queryParameters(query: z.ZodType): object[] {
  const { properties = {} } = z.toJSONSchema(query, { io: "output", unrepresentable: "any", override: publish });
  const { required = [] } = z.toJSONSchema(query, { io: "input" });
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: "query",
    required: required.includes(name),
    schema,
  }));
}
