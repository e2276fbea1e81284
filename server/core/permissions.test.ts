import { expect, test } from "vitest";
import { allows, denies, exactRule } from "./permissions";

test.each([
  ["shell(npm test*)", "npm test -- --watch", true],
  ["shell(npm test)", "npm test -- --watch", false],
  ...["; rm x", " && rm x", " | sh", " & rm x", "\nrm x", " $(rm x)", " `rm x`", " > x", " <(rm x)"].map(
    (chain): [string, string, boolean] => ["shell(npm test*)", `npm test${chain}`, false],
  ),
  ["shell(make && make test)", "make && make test", true],
  [exactRule("shell", "rm *.tmp"), "rm *.tmp", true],
  [exactRule("shell", "rm *.tmp"), "rm -r src a.tmp", false],
  ["write_file(*)", "ls", false],
  ["*", "ls; pwd", true],
])("%j allows %j: %s", (rule, command, allowed) => {
  expect(allows(rule, "shell", command)).toBe(allowed);
});

test("a denial with a pattern catches its command inside a chain, and leaves the tool itself on offer", () => {
  expect(
    ["ls && git push -f", "echo $(git push)", "git pull", undefined].map((command) =>
      denies("shell(git push*)", "shell", command),
    ),
  ).toEqual([true, true, false, false]);
});
