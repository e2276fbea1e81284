import type { z } from "zod";

// One schema describes the whole of a reply, but the API promises only part of it. These functions mark the
// difference, and `transport/openapi.ts` reads the marks when it writes the OpenAPI document.

const internalFields = new WeakSet<z.core.$ZodType>();
const publishedForms = new WeakMap<z.core.$ZodType, z.ZodType>();

/** Marks fields that are sent but may change in any release. The OpenAPI document leaves them out. */
export function internal<Fields extends Record<string, z.ZodType>>(fields: Fields): Fields {
  // Each schema is copied, since a stable field elsewhere may use the same one.
  const copies = Object.entries(fields).map(([name, schema]) => [name, schema.clone(schema.def)] as const);
  for (const [, copy] of copies) internalFields.add(copy);
  return { ...fields, ...Object.fromEntries(copies) };
}

/** Has the OpenAPI document describe `schema` as `looser`, so that the API stays free to send more. */
export function publishedAs<Schema extends z.ZodType>(schema: Schema, looser: z.ZodType): Schema {
  const copy = schema.clone(schema.def);
  publishedForms.set(copy, looser);
  return copy;
}

export const isInternal = (schema: z.core.$ZodType): boolean => internalFields.has(schema);

export const publishedFormOf = (schema: z.core.$ZodType): z.ZodType | undefined => publishedForms.get(schema);
