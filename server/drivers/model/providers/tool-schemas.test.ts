import type { JSONSchema7 } from "@ai-sdk/provider";
import { expect, test } from "vitest";
import { flattenTopLevel } from "./tool-schemas";

const text: JSONSchema7 = { type: "string" };

test("a plain schema is left as it is, also with a choice below its top", () => {
  const schema: JSONSchema7 = { type: "object", properties: { a: { anyOf: [text, { type: "null" }] } } };
  expect(flattenTopLevel(schema)).toBe(schema);
});

test("a choice keeps every branch's properties, and requires what all of them require", () => {
  const $defs: JSONSchema7["$defs"] = {
    Add: { properties: { action: { const: "add" }, title: text }, required: ["action", "title"] },
  };
  const drop: JSONSchema7 = { properties: { action: { const: "drop" }, id: text }, required: ["action", "id"] };
  expect(flattenTopLevel({ $defs, oneOf: [{ $ref: "#/$defs/Add" }, drop] })).toEqual({
    $defs,
    type: "object",
    description: "Give action and title, or action and id.",
    properties: { action: { anyOf: [{ const: "add" }, { const: "drop" }] }, title: text, id: text },
    required: ["action"],
  });
});

test("allOf requires what any branch requires", () => {
  const allOf = ["a", "b"].map((name) => ({ properties: { [name]: text }, required: [name] }));
  expect(flattenTopLevel({ type: "object", allOf })).toMatchObject({
    properties: { a: text, b: text },
    required: ["a", "b"],
  });
});

test("a schema that refers to itself, or is malformed, still gives an object", () => {
  const schema = { anyOf: [{ $ref: "#" }, { $ref: "#/absent/x" }, null, { required: true }], allOf: "oops" };
  expect(flattenTopLevel(schema as unknown as JSONSchema7)).toEqual({ type: "object", properties: {}, required: [] });
});

test("a reference from one branch into another still leads somewhere", () => {
  const first = { properties: { from: text } };
  const second = { properties: { to: { $ref: "#/anyOf/0/properties/from" } } };
  expect(flattenTopLevel({ anyOf: [first, second] })).toMatchObject({
    properties: { to: { $ref: "#/$defs/anyOf_0/properties/from" } },
    $defs: { anyOf_0: first },
  });
});
