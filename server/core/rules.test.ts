import { expect, test } from "vitest";
import { exactRule, problemInRule } from "./permissions";
import { denies, permissionFor, suggestRules, type Judged, type Permission } from "./rules";
import type { Approvals } from "./vocabulary";

const shell = (subject: string, more: Partial<Judged> = {}): Judged => ({
  tool: "shell",
  subject,
  contained: true,
  ...more,
});
const host = (subject: string, literal?: true): Judged => ({ tool: "network", subject, literal });
const asking = (call: Judged, ...allow: string[]) => permissionFor(call, "ask", { allow, deny: [] });

test.each([
  "npm test",
  "npm test -- --watch 'a; b'",
  "npm   test 2>&1 | tail -5",
  'cd app && npm test >/dev/null; echo "exit $?"',
  "(npm test || npm test -- -u) 2>&1 | grep -c ok",
  "time npm test # rm x",
])("shell(npm test *) allows %j", (command) => {
  expect(asking(shell(command), "shell(npm test *)")).toBe("rule");
});

test.each([
  "; rm x",
  " && rm x",
  " | sh",
  " & rm x",
  "\nrm x",
  " $(rm x)",
  ' "$(rm x)"',
  " `rm x`",
  " <(rm x)",
  " $X",
  " {a,b}",
  " > x",
  " >> x",
  " < x",
  " &> x",
  " >&x",
  " 2>x",
  " <<< x",
  " <<E\n$(rm x)\nE",
  " | tee x",
  " 'unclosed",
  "ing",
  " && sort -o a b",
  " && sort --out=a b",
  " && sort *",
  " && uniq a b",
  " && find . -delete",
  " && find . -de*",
  ' && find . ""*',
  " | python3 -v",
  " && git -C app commit",
  " && git -C c* status",
  " && sed -i d a",
  " && sed -n 1p -i a",
  " && git diff --output=a",
  " && git branch -D main",
  " && git -c a=b status",
  " && rg --pre rm x",
  " && test -v 'a[$(rm x)]'",
  " && PATH=. ls",
  " && ./ls",
  "; ls() { rm x; }; ls",
  "; for f in *; do rm $f; done",
  "; (ls) > x",
])("shell(npm test *) does not allow npm test followed by %j", (rest) => {
  expect(asking(shell(`npm test${rest}`), "shell(npm test *)")).toBe("ask");
});

test.each<[string, string, Permission]>([
  ["shell(npm test *)", "NODE_OPTIONS=-r./x npm test", "ask"],
  ["shell(npm test)", "npm test -- --watch", "ask"],
  ["shell(make > log && make test)", "make > log && make test", "rule"],
  ["shell(make > log)", "make > log && cat log", "rule"],
  ["shell(cat > a <<E)", "cat > a <<E\nanything\nE", "ask"],
  [exactRule("shell", "rm *.tmp"), "rm *.tmp", "rule"],
  [exactRule("shell", "rm *.tmp"), "rm -r src a.tmp", "ask"],
  ["write_file(*)", "make", "ask"],
  ["shell", "make $(cat a) > b", "rule"],
  ["*", "make; make", "rule"],
  ["write_file", "ls -la && git status --short | head -3; sed -n 1,9p a; find . -name '*.ts'", "reading"],
  ["write_file", "git -C app --no-pager log -3 src/*.ts; python3 -V; node -v", "reading"],
])("with the rule %j, the command %j is: %s", (rule, command, permission) => {
  expect(asking(shell(command), rule)).toBe(permission);
});

test("each mode allows what it says, a denial wins in all, and what leaves the sandbox always asks", () => {
  const edit = { tool: "edit_file", subject: "a", contained: true };
  const inEachMode = (call: Judged, allow: string[] = [], deny: string[] = []) =>
    (["ask", "auto", "read_only"] satisfies Approvals[])
      .map((mode) => permissionFor(call, mode, { allow, deny }))
      .join(" ");
  expect(inEachMode(edit)).toBe("ask auto changes");
  expect(inEachMode(edit, ["*"])).toBe("rule rule changes");
  expect(inEachMode({ ...edit, alwaysAsks: true }, ["*"])).toBe("ask ask changes");
  expect(inEachMode(shell("make"))).toBe("ask auto reading");
  expect(inEachMode(shell("git commit", { contained: undefined }))).toBe("ask ask changes");
  expect(inEachMode(shell("ls", { unsandboxed: true }), ["*"])).toBe("ask ask changes");
  expect(inEachMode(shell("ls"), ["*"], ["shell(ls *)"])).toBe("denied denied denied");
  expect(inEachMode({ tool: "desk__close" })).toBe("ask ask ask");
  expect(inEachMode(host("example.com:443"), ["*"])).toBe("ask ask ask");
});

test("a denial catches its command anywhere in a line, however it is quoted, and leaves the tool itself on offer", () => {
  const caught = [
    "ls && git push -f",
    "echo $(git push)",
    "A=1 git  'push'",
    "if true; then git push; fi",
    'sh -c "cd a; git push x"',
  ];
  expect(caught.filter((command) => !denies(["shell(git push *)"], "shell", command))).toEqual([]);
  expect(["git pull", undefined].map((command) => denies(["shell(git push *)"], "shell", command))).toEqual([
    false,
    false,
  ]);
});

test("a host's rule holds for the web's ports unless it names one, and no wildcard reaches a private address", () => {
  const allowed = (rule: string) =>
    [host("a.example.com:443"), host("a.example.com:22"), host("10.0.0.1:80", true), host("[::1]:80", true)]
      .filter((each) => asking(each, rule) === "rule")
      .map(({ subject }) => subject);
  expect(allowed("network(*.Example.com)")).toEqual(["a.example.com:443"]);
  expect(allowed("network(a.example.com:22)")).toEqual(["a.example.com:22"]);
  expect(allowed("network")).toEqual(["a.example.com:443", "a.example.com:22"]);
  expect(allowed("network(10.*)")).toEqual([]);
  expect(allowed("network(10.0.0.1:*)")).toEqual(["10.0.0.1:80"]);
  expect(allowed("network([::1])")).toEqual(["[::1]:80"]);
  expect(denies(["network(*.example.com)"], "network", "a.example.com:22")).toBe(true);
  for (const neverMatches of ["https://example.com/", ".example.com", "example.com.", "example.com.:443"])
    expect(problemInRule(`network(${neverMatches})`, []), neverMatches).toContain("network(example.com)");
});

test.each<[Judged, string[]]>([
  [shell("npm run build -- --fast 2>&1 | tail"), ["shell(npm run build *)"]],
  [shell("cd a && git add . && git commit -m 'x' && pytest -q"), ["shell(git add *)", "shell(git commit *)"]],
  [shell("python -m mypy src"), ["shell(python -m mypy *)"]],
  [shell("node scripts/seed.js --all"), ["shell(node scripts/seed.js *)"]],
  [shell("node -e 'x()'"), ["shell(node -e 'x()')"]],
  [shell("rm *.log"), ["shell(rm \\*.log)"]],
  [shell("git push origin"), ["shell(git push origin)"]],
  [shell("git branch topic"), ["shell(git branch topic)"]],
  [shell("uv run python3.12 seed.py --all"), ["shell(uv run python3.12 seed.py *)"]],
  [shell("npx tsx -e 'x()'"), ["shell(npx tsx -e 'x()')"]],
  [shell("make 2>&1 | tail"), ["shell(make)"]],
  [shell("cd build && rm -r *"), ["shell(cd build && rm -r \\*)"]],
  [shell("find . -name a.tmp | xargs rm"), ["shell(find . -name a.tmp | xargs rm)"]],
  [shell("make > log"), ["shell(make > log)"]],
  [shell("ls", { unsandboxed: true }), []],
  [{ tool: "edit_file", subject: "src/a.ts" }, ["edit_file(src/*)"]],
  [{ tool: "edit_file", subject: "package.json" }, ["edit_file(package.json)"]],
  [{ tool: "desk__close" }, ["desk__close"]],
  [host("example.com:443"), ["network(example.com)"]],
  [host("127.0.0.1:3000", true), ["network(127.0.0.1:3000)"]],
])("for %j, Always allow proposes %j, which is enough", (call, rules) => {
  expect(suggestRules(call, ["shell(pytest *)"])).toEqual(rules);
  expect(asking(call, "shell(pytest *)", ...rules)).toBe(rules.length > 0 ? "rule" : "ask");
});
