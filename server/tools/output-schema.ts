import { runInNewContext } from "node:vm";
import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import { LIMITS } from "@/server/core/limits";
import { isTooDeep, TOO_DEEP } from "@/server/core/nesting";
import { errorText } from "@/server/core/refusal";
import { byteLength, headline } from "@/server/core/text";
import type { Checked, JsonObject } from "@/server/core/vocabulary";

const TIME_LIMIT_MS = 500;

/**
 * Bounds the time of a check, since a model may have written the schema, and its patterns and references can take for
 * ever.
 */
const withTimeLimit = <T>(work: () => T): T => runInNewContext("work()", { work }, { timeout: TIME_LIMIT_MS }) as T;

function compile({ $schema: _dialect, $async: _async, ...schema }: JsonObject): ValidateFunction {
  return new Ajv2020({
    strict: false,
    allErrors: true,
    validateFormats: false,
    validateSchema: false,
    meta: false,
    logger: false,
  }).compile(schema);
}

export function problemInSchema(schema: JsonObject): string | null {
  if (byteLength(JSON.stringify(schema)) > LIMITS.outputSchemaBytes) return "is over the limit of 64 KiB";
  try {
    withTimeLimit(() => compile(schema));
    return null;
  } catch (error) {
    return `is not a usable JSON Schema: ${errorText(error)}`;
  }
}

/** Checks a reply against a task's output schema. The reply may be JSON, or contain one fenced block of it. */
export function checkResult(schema: JsonObject, reply: string): Checked {
  const [, fenced, ...rest] = reply.split(/^```.*$/m);
  const text = (fenced !== undefined && rest.length === 1 ? fenced : reply).trim();
  try {
    const value: unknown = JSON.parse(text);
    if (isTooDeep(value)) return { valid: false, text: `It ${TOO_DEEP}.` };
    const errors = withTimeLimit(() => {
      const validate = compile(schema);
      return validate(value) ? null : (validate.errors ?? []);
    });
    if (!errors) return { valid: true, text };
    const problems = errors
      .slice(0, 10)
      .map(({ instancePath, message, params }) => `result${instancePath} ${message} ${JSON.stringify(params)}`);
    return { valid: false, text: headline(problems.join("; "), 2000) };
  } catch (error) {
    return {
      valid: false,
      text:
        error instanceof SyntaxError
          ? `It is not JSON: ${error.message}`
          : `It could not be checked: ${errorText(error)}`,
    };
  }
}
