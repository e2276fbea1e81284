import { compile, type JSONSchema } from "json-schema-to-typescript";
import { expect, test } from "vitest";
import { ownRig } from "@/test/support/use-rig";

type Content = { content: Record<string, { schema: JSONSchema }> };
type Operation = {
  operationId: string;
  summary: string;
  parameters: { name: string; in: string; required: boolean; schema: JSONSchema }[];
  requestBody?: Content & { required: boolean };
  responses: { 200?: Content; 201?: Content };
};
type Schemas = { KnownEvent: { discriminator: { mapping: object } } };
type Document = { paths: Record<string, Record<string, Operation>>; components: { schemas: Schemas } };
type Field = { name: string; required: boolean; schema: JSONSchema | undefined };

const objectOf = (fields: Field[]): JSONSchema => ({
  type: "object",
  properties: Object.fromEntries(fields.flatMap(({ name, schema }) => (schema ? [[name, schema]] : []))),
  required: fields.flatMap(({ name, required }) => (required ? name : [])),
});

const schemaIn = (part?: Content) => Object.values(part?.content ?? {})[0]?.schema;

function describeOperation({ operationId, summary, parameters, requestBody, responses }: Operation): Field {
  const places = ["path", "query"].map((name) => {
    const fields = parameters.filter((parameter) => parameter.in === name);
    return { name, required: fields.some(({ required }) => required), schema: fields[0] && objectOf(fields) };
  });
  const body = { name: "body", required: requestBody?.required ?? false, schema: schemaIn(requestBody) };
  const reply = { name: "reply", required: true, schema: schemaIn(responses[200] ?? responses[201]) };
  return { name: operationId, required: true, schema: { ...objectOf([...places, body, reply]), description: summary } };
}

async function clientTypes({ paths, components }: Document): Promise<string> {
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, route: [method.toUpperCase(), path] })),
  );
  const root = { ...objectOf(operations.map(describeOperation)), $defs: components.schemas };
  const types = await compile(
    JSON.parse(JSON.stringify(root).replaceAll("#/components/schemas/", "#/$defs/")) as JSONSchema,
    "Operations",
    {
      bannerComment: "// Generated from the server's OpenAPI document by `npm run client-types`.",
      additionalProperties: false,
      ignoreMinAndMaxItems: true,
      unreachableDefinitions: true,
    },
  );
  const routes = operations.map(({ operationId, route }) => `  ${operationId}: ${JSON.stringify(route)},\n`);
  const withoutFiller = types.replaceAll(/(^\/\*\*\n)? \* This interface was referenced .*\n.*\n/gm, "$1");
  const eventTypes = Object.keys(components.schemas.KnownEvent.discriminator.mapping).map((type) => `  "${type}",\n`);
  return [
    withoutFiller.replaceAll("/**\n */\n", ""),
    `export const ROUTES = {\n${routes.join("")}} as const;\n`,
    `export const EVENT_TYPES: ReadonlySet<string> = new Set([\n${eventTypes.join("")}]);\n`,
  ].join("\n");
}

test("the TypeScript client's types are those of the OpenAPI document. If not: npm run client-types", async () => {
  const document = await (await ownRig()).ok<Document>("GET", "/openapi.json");
  await expect(await clientTypes(document)).toMatchFileSnapshot("../../clients/typescript/src/api.ts");
});
