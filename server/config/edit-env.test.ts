import { parse } from "dotenv";
import { expect, test } from "vitest";
import { removeVariable, setVariable } from "./edit-env";

test.each([
  ["", "A_KEY=new\n"],
  ["# Mine\r\nB=1", "# Mine\r\nB=1\r\nA_KEY=new\r\n"],
  ["B=1\rA_KEY=old\rC=2\r", "B=1\rA_KEY=new\rC=2\r"],
  ['# Top\n  export A_KEY = "old # one"  # Why\nB=1\n', "# Top\n  export A_KEY = new  # Why\nB=1\n"],
  ["A_KEY=\nB=1\n", "A_KEY=new\nB=1\n"],
  ["A_KEY=# Paste it here\n", "A_KEY=new # Paste it here\n"],
  ["A_KEY: old", "A_KEY: new"],
  ["A_KEY=one\nB=1\nA_KEY=two\n", "A_KEY=new\nB=1\nA_KEY=new\n"],
  ["# A_KEY=old\nA_KEY_2=other\n", "# A_KEY=old\nA_KEY_2=other\nA_KEY=new\n"],
  ['B="one\nA_KEY=inside\ntwo"\n', 'B="one\nA_KEY=inside\ntwo"\nA_KEY=new\n'],
  ['A_KEY="one\ntwo"\nB=1\n', "A_KEY=new\nB=1\n"],
])("setting a variable changes only its value: %j", (before, after) => {
  expect(setVariable(before, "A_KEY", "new")).toBe(after);
});

test.each(["a#b", "$HOME", "a=b==", "a;b&c"])("the value %s is read back as it was given", (value) => {
  expect(parse(setVariable("B=1\n", "A_KEY", value))).toEqual({ B: "1", A_KEY: value });
});

test("a value that would add a line is refused", () => {
  expect(() => setVariable("", "A_KEY", "a'\nB='1")).toThrow("without changing other lines");
});

test("removing a variable takes every copy of it, and leaves the comments", () => {
  expect(removeVariable("# Top\r\nA_KEY=one\r\nB=1\r\nA_KEY='two' # Why\r\n", "A_KEY")).toBe(
    "# Top\r\nB=1\r\n# Why\r\n",
  );
});
