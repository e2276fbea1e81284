import { expect, test } from "vitest";
import { EMPTY_FORM } from "./form-values";
import { OptionError, readOptions } from "./options";

test.each([
  ["maxSteps", "0"],
  ["maxSteps", "1.5"],
  ["maxTokens", "-1"],
  ["maxTokens", "10k"],
  ["maxCostUsd", "1,50"],
  ["maxCostUsd", "Infinity"],
  ["maxSeconds", "1e12"],
  ["schema", "[]"],
])("%s of %s is refused, with its field", (field, text) => {
  const options = readOptions({ ...EMPTY_FORM, [field]: text });
  expect(options).toBeInstanceOf(OptionError);
  expect(options).toMatchObject({ field });
});

test("the options that are set go into the request, and blank ones do not", () => {
  const form = { ...EMPTY_FORM, maxCostUsd: " 0.5 ", maxSteps: " ", priority: "-10", audience: "private" };
  expect(readOptions(form)).toEqual({ limits: { maxCostUsd: 0.5 }, priority: -10, private: true });
});
