import { z } from "zod";
import manifest from "@/package.json" with { type: "json" };
import { Mail, Report, Standing } from "@/server/core/attach";
import * as shapes from "@/server/core/shapes";
import { Abilities, Answer, Author, Limits, TaskStatus, Timing, Usage } from "@/server/core/vocabulary";
import type { Route } from "./route";

const { listOf: _, ...replies } = shapes;
const NAMED = { ...replies, Abilities, Answer, Author, Limits, TaskStatus, Timing, Usage, Mail, Report, Standing };

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** The OpenAPI document, from the schemas that check the requests. Routes with no `doc` serve the dashboard alone. */
export function openApi(routes: Route[]): object {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(NAMED)) registry.add(schema, { id });
  const documented = routes.flatMap(({ doc, ...route }) => (doc ? [{ ...route, doc }] : []));
  const refer = (schema: z.ZodType, id: string) => {
    if (!registry.has(schema)) registry.add(schema, { id });
    return { $ref: `#/components/schemas/${registry.get(schema)?.id}` };
  };

  const paths: Record<string, Record<string, object>> = {};
  for (const { method, path, body, query, doc, created, type = "application/json" } of documented) {
    const [operationId, summary, reply] = doc;
    const name = operationId.charAt(0).toUpperCase() + operationId.slice(1);
    const content = { [type]: { schema: refer(reply, `${name}Reply`) } };
    const json = (schema: z.ZodType, id: string) => ({ "application/json": { schema: refer(schema, id) } });
    (paths[`/api${path.replaceAll(/:(\w+)/g, "{$1}")}`] ??= {})[method.toLowerCase()] = {
      operationId,
      summary,
      parameters: [
        ...[...path.matchAll(/:(\w+)/g)].map(([, key]) => ({
          name: key,
          in: "path",
          required: true,
          schema: { type: "string" },
        })),
        ...(query ? parametersOf(query) : []),
      ],
      requestBody: body && { required: !body.safeParse({}).success, content: json(body, `${name}Body`) },
      responses: {
        ...(created && { [created]: { description: "Done", content } }),
        200: { description: created ? "The id was known, and this is the first result" : "Done", content },
        default: { description: "Refused", content: json(shapes.Failure, "Failure") },
      },
    };
  }

  const { schemas } = z.toJSONSchema(registry, {
    io: "input",
    uri: (id) => `#/components/schemas/${id}`,
    override: closeUp,
  });
  return {
    openapi: "3.1.0",
    info: { title: "Tiller", version: manifest.version, description: manifest.description },
    servers: [{ url: "/" }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: Object.fromEntries(
        Object.entries(schemas).map(([id, { $schema: _schema, $id: _id, ...schema }]) => [id, schema]),
      ),
    },
  };
}

/** Any JSON value is an empty schema, and not a recursive one, and an integer has no bound that is only JavaScript's. */
function closeUp({ jsonSchema }: { jsonSchema: JsonSchema }): void {
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.format === "date-time") delete jsonSchema.pattern;
}

/** A query is text on the wire, and is described by what it is read as. */
function parametersOf(query: z.ZodType): object[] {
  const { properties = {} } = z.toJSONSchema(query, { io: "output", unrepresentable: "any", override: closeUp });
  const { required = [] } = z.toJSONSchema(query, { io: "input" });
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: "query",
    required: required.includes(name),
    schema,
  }));
}
