import { expect, test } from "vitest";
import { ago, timeTaken } from "./format";

test.each([
  [-2, "just now"],
  [59, "just now"],
  [14 * 60 + 30, "14m ago"],
  [3 * 3600, "3h ago"],
  [2 * 86_400, "2d ago"],
])("what happened %d seconds ago reads %s", (seconds, words) => expect(ago(seconds)).toBe(words));

test.each([
  [0, "1ms"],
  [0.04, "40ms"],
  [0.42, "0.4s"],
  [2.5, "2.5s"],
  [42.7, "42s"],
  [216, "3m 36s"],
])("what took %d seconds reads %s", (seconds, words) => expect(timeTaken(seconds)).toBe(words));
