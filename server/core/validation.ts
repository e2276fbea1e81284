import { z } from "zod";
import { count } from "./text";

// What is wrong with an input, in plain words. Each message reads on from its field's name: "name: must not be empty".

type RawIssue = z.core.$ZodRawIssue;

const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  tuple: "a list",
  object: "a set of named fields",
  record: "a set of named fields",
};

const FORMATS: Record<string, string> = {
  email: "an email address",
  url: "a whole address, such as https://example.com",
  datetime: "a time in UTC, such as 2030-01-31T12:00:00.000Z",
};

/** What the size of a value of each kind is counted in. */
const UNITS: Record<string, string> = { string: "character", array: "item", set: "item", file: "byte" };

const either = new Intl.ListFormat("en-GB", { type: "disjunction" });
const both = new Intl.ListFormat("en-GB");

const quoted = (values: readonly unknown[]): string[] => values.map((value) => JSON.stringify(value));

const mustBeOneOf = (values: readonly unknown[]): string => `must be ${either.format(quoted(values))}`;

function mustBeWithin(origin: string, bound: number, words: string): string {
  const unit = UNITS[origin];
  return unit
    ? `must have ${words} ${count(bound, unit)}`
    : `must be ${words} ${bound.toLocaleString("en-US", { maximumFractionDigits: 20 })}`;
}

/** Zod asks for this only where the schema has no message of its own. */
function inPlainWords(issue: RawIssue): string {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "is required" : `must be ${TYPES[issue.expected] ?? issue.expected}`;
    case "too_big":
      return mustBeWithin(issue.origin, Number(issue.maximum), issue.inclusive ? "at most" : "less than");
    case "too_small":
      if (issue.origin in UNITS && issue.minimum === 1) return "must not be empty";
      return mustBeWithin(issue.origin, Number(issue.minimum), issue.inclusive ? "at least" : "more than");
    case "not_multiple_of":
      return `must be a multiple of ${issue.divisor}`;
    case "invalid_value":
      return issue.expected === "stringbool" ? "must be true or false" : mustBeOneOf(issue.values);
    case "invalid_format":
      if (issue.format === "regex") return `must match the pattern ${issue.pattern}`;
      return `must be ${FORMATS[issue.format] ?? `in the format ${issue.format}`}`;
    case "unrecognized_keys":
      return `${both.format(quoted(issue.keys))} ${issue.keys.length > 1 ? "are not known fields" : "is not a known field"}`;
    case "invalid_union":
      if ("options" in issue && Array.isArray(issue.options)) return mustBeOneOf(issue.options);
      return (
        either.format(new Set(issue.errors.flatMap(([first]) => (first ? withPath(first) : [])))) || "is not valid"
      );
    case "invalid_key":
      return `its name ${issue.issues[0]?.message ?? "is not valid"}`;
    case "invalid_element":
    case "custom":
      return "is not valid";
  }
}

/** Use this in place of `safeParse` wherever a person or a model reads the issues. */
export const validate = <Schema extends z.ZodType>(schema: Schema, input: unknown) =>
  schema.safeParse(input, { error: inPlainWords });

export const pathOf = (issue: z.core.$ZodIssue): string => z.core.toDotPath(issue.path);

const withPath = (issue: z.core.$ZodIssue): string =>
  issue.path.length > 0 ? `${pathOf(issue)}: ${issue.message}` : issue.message;

export const describeIssue = (issue: z.core.$ZodIssue): string =>
  issue.path.length === 0 && issue.code === "invalid_type" ? `The input ${issue.message}` : withPath(issue);
