import { LIMITS } from "@/server/core/limits";
import { parseInput } from "@/server/core/reply";
import { LimitName, Limits } from "@/server/core/vocabulary";
import type { FormValues } from "./form-values";

export const LIMIT_FIELDS: { name: LimitName; label: string; rule: string }[] = [
  { name: "maxCostUsd", label: "Budget in $, including subagents", rule: "The budget must be a number above 0" },
  { name: "maxSteps", label: "Most steps", rule: "Most steps must be a whole number above 0" },
  { name: "maxTokens", label: "Most tokens, including subagents", rule: "Most tokens must be a whole number above 0" },
  {
    name: "maxSeconds",
    label: "Most seconds",
    rule: `Most seconds must be a number above 0 and up to ${LIMITS.seconds}`,
  },
];

/** An option whose text cannot be used. */
export class OptionError extends Error {
  constructor(
    readonly field: keyof FormValues,
    message: string,
  ) {
    super(message);
  }
}

/** Reads the fields under “More options” into those of a request. */
export function readOptions(form: FormValues) {
  const limits: Limits = {};
  for (const { name, rule } of LIMIT_FIELDS) {
    if (!form[name].trim()) continue;
    const limit = Limits.shape[name].safeParse(Number(form[name]));
    if (!limit.success) return new OptionError(name, `${rule}, or empty.`);
    limits[name] = limit.data;
  }
  const outputSchema = form.schema.trim() ? parseInput(form.schema) : undefined;
  if (outputSchema === null) return new OptionError("schema", "The output schema is not a JSON object.");
  return {
    limits,
    priority: form.priority ? Number(form.priority) : undefined,
    base: form.base || undefined,
    private: form.audience ? true : undefined,
    outputSchema,
  };
}

export const countOptionsSet = (form: FormValues): number =>
  [...LimitName.options, ...(["priority", "base", "audience", "schema"] as const)].filter((name) => form[name].trim())
    .length;
