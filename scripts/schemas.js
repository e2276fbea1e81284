// There is one schema. PostgreSQL's is that text with the provider swapped.

export const SCHEMA = "prisma/schema.prisma";

export const PROVIDERS = ["sqlite", "postgresql"];

/** @type {(schema: string, provider: string) => string} */
export const schemaFor = (schema, provider) => schema.replaceAll(/sqlite"/g, `${provider}"`);
