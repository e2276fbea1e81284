import * as fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { editYaml, valueAt, yamlData, type YamlPath } from "./edit-yaml";

type Case = [before: string, path: YamlPath, value: unknown, after: string];

test.each<Case>([
  ["", ["a", "b"], { c: 1 }, "a:\n  b:\n    c: 1\n"],
  ["# Only this", ["a"], "x", "# Only this\na: x\n"],
  ["---\n# Top\nb: 1\n...\n", ["a"], "x", "---\n# Top\nb: 1\na: x\n...\n"],
  ["b:    1   # Why\r\n\r\n# End\r\n", ["a"], ["x"], "b:    1   # Why\r\n\r\n# End\r\na:\r\n  - x\r\n"],
  ["a: 'old'   # Why\nb: 1\n", ["a"], "new", "a: new   # Why\nb: 1\n"],
  ["a: # Why\nb: 1\n", ["a"], "x", "a: x # Why\nb: 1\n"],
  ["a: >-\n  old\n\nb: 1\n", ["a"], "x", "a: x\n\nb: 1\n"],
  ["a:\n  # b: 1\nc: 2\n", ["a", "d"], 3, "a:\n  d: 3\n  # b: 1\nc: 2\n"],
  ["a: # Why\nc: 2\n", ["a", "d"], 3, "a: # Why\n  d: 3\nc: 2\n"],
  ["a:\n    b: 1 # Why\n\n# Next\nc: 2\n", ["a", "d"], 3, "a:\n    b: 1 # Why\n    d: 3\n\n# Next\nc: 2\n"],
  ["a:\n- x\nc: 2\n", ["a", 1], "y", "a:\n- x\n- y\nc: 2\n"],
  ["a: [x] # Why\n", ["a", 1], "y, z", 'a: [x, "y, z"] # Why\n'],
  ["a: [\n  x # Why\n]\n", ["a", 1], "y", "a: [\n  x, # Why\n  y\n]\n"],
  ["a: [\r\n  x, # Why\r\n]\r\n", ["a", 1], "y", "a: [\r\n  x, # Why\r\n  y,\r\n]\r\n"],
  ["a: {}\n", ["a", "b"], { c: 1 }, "a: {b: { c: 1 }}\n"],
  ['{\n  "a": 1\n}\n', ["b"], { c: "x" }, '{\n  "a": 1,\n  "b": {"c":"x"}\n}\n'],
  ["a:\n  1: x\n", ["a", "1"], "y", "a:\n  1: y\n"],
  ["a:\n  # Above\n  b:\n    c: 1\n  # Below\n  d: 2\n", ["a", "b"], undefined, "a:\n  # Above\n  # Below\n  d: 2\n"],
  ["a:\n  - path: x\n    b: 1\n  - y\n", ["a", 0], undefined, "a:\n  - y\n"],
  ["a: { b: 1, c: 2 }\n", ["a", "b"], undefined, "a: { c: 2 }\n"],
  ["a: { b: 1, c: 2 }\n", ["a", "c"], undefined, "a: { b: 1 }\n"],
  ["a: [\n  x, # First\n  y # Second\n  ]\n", ["a", 0], undefined, "a: [\n  # First\n  y # Second\n  ]\n"],
  ["a: 1\n", ["b", "c"], undefined, "a: 1\n"],
])("only the value's own characters change: %j", (before, path, value, after) => {
  expect(editYaml(before, path, value)).toBe(after);
});

test.each<[string, YamlPath, unknown]>([
  ["a: &shared { b: 1 }\nc: *shared\n", ["a", "b"], 2],
  ["a: &shared { b: 1 }\nc: *shared\n", ["a"], undefined],
  ["a: &shared { b: 1 }\nc: { <<: *shared }\n", ["c", "b"], undefined],
])("a change that an anchor would spread or undo is refused: %j %j", (text, path, value) => {
  expect(() => editYaml(text, path, value)).toThrow("Edit the file by hand");
});

test("any line of text is read back as one value, in any layout", async () => {
  const data = { map: { one: "1", two: { deep: true } }, list: ["x", { path: "y" }], last: "z" };
  const layouts = [
    stringify(data),
    stringify(data, { indent: 4, indentSeq: false }).replaceAll("\n", " # Note\r\n"),
    stringify(data, { collectionStyle: "flow" }),
    JSON.stringify(data, null, "\t"),
  ];
  const paths: YamlPath[] = [
    ["last"],
    ["new"],
    ["map", "one"],
    ["map", "new", "deep"],
    ["list", 0],
    ["list", 2],
    ["list", 1, "path"],
  ];
  const line = fc.oneof(
    fc.string({ minLength: 1 }),
    fc.constantFrom("a: b", "*a", "- a", "null", "1", "#", "---", "é"),
  );
  await fc.assert(
    fc.property(fc.constantFrom(...layouts), fc.constantFrom(...paths), line, (text, path, value) => {
      const edited = editYaml(text, path, value);
      expect(valueAt(yamlData(edited), path)).toBe(value);
      expect(edited.split("# Note").length).toBe(text.split("# Note").length);
    }),
    { numRuns: 300 },
  );
});
