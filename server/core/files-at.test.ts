import { expect, test } from "vitest";
import { filesAt } from "./files-at";

test("a file's path also names what is in a folder that took its place", () => {
  const named = [{ path: "util" }, { path: "util/a.ts" }, { path: "b.ts", oldPath: "util/b.ts" }];
  expect(filesAt("util", [...named, { path: "util.ts" }, { path: "src/util" }])).toEqual(named);
});
