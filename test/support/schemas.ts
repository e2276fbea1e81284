import assert from "node:assert/strict";
import type { z } from "zod";

/** Fails if a value lacks what its schema requires, and also if it has a field that the schema does not declare. */
export function assertFits(schema: z.ZodType, value: unknown): void {
  assert.deepEqual(schema.parse(value), value);
}
