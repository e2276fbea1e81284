import { expect, test } from "vitest";
import { NewMessage, NewTask, parse } from "@/server/core/inputs";
import { describeRefusal } from "./field-names";

const shown = (...given: Parameters<typeof parse>) => {
  const { error } = parse(...given);
  return error && describeRefusal(error);
};

test("a form says what is wrong with each field, by the name that it shows", () => {
  expect(shown(NewTask, { prompt: " ", limits: { maxSteps: 0 } })).toBe(
    "The prompt must not be blank.\nMost steps must be more than 0.",
  );
  expect(shown(NewMessage, { comments: [{ path: "a", line: 0, text: "b" }] })).toBe("The line must be at least 1.");
  expect(shown(NewTask, { prompt: "a", other: 1 })).toBe('"other" is not a known field');
});
