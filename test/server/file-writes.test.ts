import { chmodSync, existsSync, linkSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { edit, inTurn, read, resultsInTurn, write } from "@/test/support/files";
import { Gate } from "@/test/support/gate";
import type { Request, ScriptedCall } from "@/test/support/model";
import { ownRig, resultsOf, sharedRig } from "@/test/support/use-rig";

const SECRET = "dummy-key-0123456789";
const permissions = { allow: ["write_file", "edit_file"] };

const rig = sharedRig({ config: () => ({ permissions }), env: { OPENAI_API_KEY: SECRET } });

const at = (path: string) => join(rig.folder, path);
const textOf = (path: string) => readFileSync(at(path), "utf8");
const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
const withoutNumbers = (result = "") => result.replaceAll(/^\d+\t/gm, "");

/** A turn in which a person saves a file just before the model's call. */
const afterSaving = (path: string, text: string, call: ScriptedCall) => () => {
  rig.write(path, text);
  return { calls: [call] };
};

test("tasks that edit one file at once keep every edit, under any of its names and from two servers", async () => {
  const other = await ownRig({ config: () => ({ permissions, workspace: rig.folder }) });
  const names = Array.from({ length: 16 }, (_, index) => `<${index}>`);
  rig.write("busy/list.txt", names.map((name) => `${name} todo\n`).join(""));
  symlinkSync("list.txt", at("busy/link.txt"));
  const gate = new Gate();
  const tasks = await Promise.all(
    names.map((name, index) => {
      const call = edit(index % 3 ? "busy/list.txt" : "busy/link.txt", `${name} todo`, `${name} done`);
      return (index % 2 ? rig : other).start([{ calls: [call], gate }]);
    }),
  );
  await Promise.all(tasks.map((task) => task.request(1)));
  gate.open();
  for (const task of tasks) expect((await task.last()).results).toEqual(matching(/^Changed/));
  expect(textOf("busy/list.txt")).toBe(names.map((name) => `${name} done\n`).join(""));
  expect(readdirSync(at("busy"))).toEqual(["link.txt", "list.txt"]);
});

test("of tasks that create one file at once, one does and the others are told to read it", async () => {
  const gate = new Gate();
  const tasks = await Promise.all(["a", "b", "c"].map((text) => rig.start([{ calls: [write("new/x", text)], gate }])));
  await Promise.all(tasks.map((task) => task.request(1)));
  gate.open();
  const results = await Promise.all(tasks.map(async (task) => (await task.last()).results.join()));
  expect(results.toSorted()).toEqual(matching(/^Created/, /have not read/, /have not read/));
  expect(textOf("new/x")).toBe("abc"[results.findIndex((result) => result.startsWith("Created"))]);
});

test("write_file replaces only what the task has read or written, by any name", async () => {
  rig.write("seen.txt", "mine\n");
  symlinkSync("seen.txt", at("seen-link"));
  const calls = [write("seen.txt", "1"), read("seen-link"), write("./seen.txt", "2"), write("seen-link", "3")];
  expect(await resultsInTurn(rig, calls)).toEqual(matching(/have not read/, /mine/, /^Changed/, /^Changed/));
  expect(textOf("seen.txt")).toBe("3");
});

test("a read in the same reply does not count, since the model had not seen it", async () => {
  rig.write("same.txt", "mine\n");
  const task = await rig.start([
    { calls: [read("same.txt"), write("same.txt", "blind")] },
    () => ({ calls: [write("same.txt", `${textOf("same.txt")}more\n`)] }),
  ]);
  expect((await task.last()).results).toEqual(matching(/mine/, /^Nothing was written/, /^Changed/));
  expect(textOf("same.txt")).toBe("mine\nmore\n");
});

test("a file read in pages counts once every page is of its present text", async () => {
  rig.write("pages.txt", "1\n2\n3\n");
  const page = (offset: number) => read("pages.txt", { offset, limit: 1 });
  const rewrite = write("pages.txt", "new\n");
  const task = await rig.start([
    ...inTurn([page(1), page(3), rewrite]),
    afterSaving("pages.txt", "1\n2\n4\n", page(2)),
    ...inTurn([rewrite, page(3), page(1), rewrite]),
  ]);
  const { results } = await task.last();
  expect([results[2], results[4], results[7]]).toEqual(matching(/offset 2,/, /have not read all/, /^Changed/));
});

test("an edit keeps what the task knew, and gives it no more", async () => {
  for (const path of ["knew.txt", "blind.txt", "saved.txt"]) rig.write(path, "a\nb\n");
  const task = await rig.start([
    ...inTurn([read("knew.txt"), edit("knew.txt", "a", "A"), write("knew.txt", "new")]),
    ...inTurn([edit("blind.txt", "a", "A"), write("blind.txt", "new"), read("saved.txt")]),
    afterSaving("saved.txt", "a\nb\nmine\n", edit("saved.txt", "a", "A")),
    ...inTurn([write("saved.txt", "new")]),
  ]);
  await task.reach("completed");
  expect(["knew.txt", "blind.txt", "saved.txt"].map(textOf)).toEqual(["new", "A\nb\n", "A\nb\nmine\n"]);
});

test("what a task has seen survives a restart, and so does what it has not", async () => {
  for (const path of ["kept.txt", "moved-on.txt"]) rig.write(path, "old\n");
  const task = await rig.start([
    { calls: [read("kept.txt"), read("moved-on.txt")] },
    { calls: [["ask_parent", { question: "Go on?" }]] },
    { calls: [write("kept.txt", "new\n"), write("moved-on.txt", "new\n")] },
  ]);
  await task.question();
  rig.write("moved-on.txt", "old\nmine\n");
  await rig.restart();
  await task.answer({ text: "Yes." });
  expect((await task.last()).results.slice(3)).toEqual(matching(/^Changed/, /has changed since you last saw it/));
  expect(["kept.txt", "moved-on.txt"].map(textOf)).toEqual(["new\n", "old\nmine\n"]);
});

test("a read that was cut after the provider refused it as too long does not count", async () => {
  const text = "a line of the file\n".repeat(1000);
  rig.write("shortened.txt", text);
  const task = await rig.start((request) => {
    const [first, second] = request.results;
    if (first === undefined) return { calls: [read("shortened.txt")] };
    if (first.length > 15_000) return { refuse: { status: 400, message: "This model's maximum context length is 9" } };
    return second === undefined ? { calls: [write("shortened.txt", "new")] } : { text: second };
  });
  expect((await task.reach("completed")).result).toContain("have not read all");
  expect(textOf("shortened.txt")).toBe(text);
});

test.each([
  ["CRLF and a BOM", "\uFEFFa\r\nb\r\n", "a\nB\nc\n", "\uFEFFa\r\nB\r\nc\r\n"],
  ["a BOM that the model sends too", "\uFEFFa\n", "\uFEFFb\r\n", "\uFEFFb\n"],
  ["mixed endings", "a\r\nb\nc\r\nd\n", "top\na\nB\nc\nnew\nd\n", "top\r\na\r\nB\nc\r\nnew\r\nd\n"],
  ["no endings yet", "a", "a\r\nb\r\n", "a\r\nb\r\n"],
])("write_file keeps %s", async (name, before, content, after) => {
  rig.write(name, before);
  await resultsInTurn(rig, [read(name), write(name, content)]);
  expect(textOf(name)).toBe(after);
});

test("an edit matches across mixed line endings, and each line keeps its own", async () => {
  rig.write("mixed.txt", "a\r\nb\nc\r\nd\n");
  await resultsOf(rig, [edit("mixed.txt", "a\nb\nc\nd", "a\nB\nc\nD")]);
  expect(textOf("mixed.txt")).toBe("a\r\nB\nc\r\nD\n");
});

test("a masked value is never replaced by its mask, and the text around it can be edited", async () => {
  const text = `first=${SECRET}\r\nport=1\r\nsecond=${SECRET}\r\n`;
  rig.write("app.conf", text);
  const refused = await resultsInTurn(rig, [
    read("app.conf"),
    write("app.conf", "first=[masked]\nport=2\nsecond=[masked]\n"),
    write("app.conf", "port=2\n"),
    edit("app.conf", "first=[masked]", "key=[masked]"),
    edit("app.conf", "port=1", "copy=[masked]"),
    edit("app.conf", "first=[mask", "first="),
  ]);
  expect(refused.slice(1)).toEqual(matching(...Array<RegExp>(4).fill(/Use edit_file on the text/), /a part of/));
  expect(textOf("app.conf")).toBe(text);

  await resultsOf(rig, [edit("app.conf", "port=1", "port=2"), edit("app.conf", "second=[masked]", "second=$KEY")]);
  expect(textOf("app.conf")).toBe(`first=${SECRET}\r\nport=2\r\nsecond=$KEY\r\n`);
});

test("an edit neither matches nor shows a part of a masked value", async () => {
  rig.write("key.conf", `the_key = ${SECRET}\n`);
  const [result] = await resultsOf(rig, [edit("key.conf", "the_key = dummy", "the_key = dum my")]);
  expect(result).toMatch(/is not in key.conf.*\n1\tthe_key = \[masked\]$/);
});

test("a cut line is never replaced by its mark, and reading on in it allows the write", async () => {
  const long = "word ".repeat(1000);
  rig.write("long.txt", `top\n${long}\nend\n`);
  const copyBack = ({ results }: Request) => ({ calls: [write("long.txt", withoutNumbers(results[0]))] });
  const task = await rig.start([
    { calls: [read("long.txt")] },
    copyBack,
    ({ results }) => ({ calls: [write("copy.txt", withoutNumbers(results[0]))] }),
    { calls: [read("long.txt", { offset: 2, column: 2001 })] },
    copyBack,
    () => ({ calls: [write("long.txt", textOf("long.txt").replace("top", "TOP"))] }),
  ]);
  expect((await task.last()).results.slice(1)).toEqual(
    matching(/offset 2, column 2001/, /mark for a cut line/, /From column 2001/, /mark for a cut line/, /^Changed/),
  );
  expect(textOf("long.txt")).toBe(`TOP\n${long}\nend\n`);
});

test("a file keeps its mode, a read-only one is left alone, and a broken hard link is told", async () => {
  for (const path of ["run.sh", "locked.txt", "linked.txt"]) rig.write(path, "old");
  chmodSync(at("run.sh"), 0o771);
  chmodSync(at("locked.txt"), 0o444);
  linkSync(at("linked.txt"), at("twin.txt"));
  const edits = ["run.sh", "locked.txt", "linked.txt"].map((path) => edit(path, "old", "new"));
  expect(await resultsOf(rig, edits)).toEqual(matching(/^Changed/, /is read-only/, /hard links keep the old text/));
  expect(statSync(at("run.sh")).mode & 0o777).toBe(0o771);
  expect(["locked.txt", "twin.txt"].map(textOf)).toEqual(["old", "old"]);
});

test("a file with the longest possible name can be written, and a refused edit makes no folder", async () => {
  const name = "n".repeat(255);
  await resultsOf(rig, [write(name, "text"), edit("no/such/file", "a", "b")]);
  expect([textOf(name), existsSync(at("no"))]).toEqual(["text", false]);
});

test("a write that the system refuses says why", async () => {
  rig.write("plain", "a file");
  expect(await resultsOf(rig, [write("plain/x", "text")])).toEqual(["plain/x cannot be written: not a directory."]);
});

test("an edit cannot break a notebook", async () => {
  rig.write("book.ipynb", JSON.stringify({ cells: [{ source: ["x = 1\n", "print(x)"] }] }, null, 1));
  const edits = [
    edit("book.ipynb", "print(x)", 'print("x")'),
    edit("book.ipynb", "print(x)", String.raw`print(\"x\")`),
  ];
  expect(await resultsOf(rig, edits)).toEqual(matching(/no longer be JSON/, /^Changed/));
  expect(JSON.parse(textOf("book.ipynb"))).toEqual({ cells: [{ source: ["x = 1\n", 'print("x")'] }] });
});

test("a failed edit shows the nearest match, or says where the matches are", async () => {
  const filler = Array.from({ length: 3000 }, (_, index) => `\tconst value${index} = compute(${index});\n`).join("");
  rig.write("near.ts", `${filler}\tif (total > limit) {\n\t\treturn refuse("too much");\n\t}\n${filler}`);
  rig.write("near.min.js", `${"a=b+c;".repeat(50_000)}function price(n){return n*rate}${"d=e+f;".repeat(50_000)}`);
  const [indented, numbered, minified, short, absent, several] = await resultsOf(rig, [
    edit("near.ts", '  if (total >= limit) {\n    return refuse("too much");', "x"),
    edit("near.ts", "3001\t\tif (total > limit) {", "x"),
    edit("near.min.js", "function price(n) { return n * rate }", "x"),
    edit("near.ts", "refuze", "x"),
    edit("near.ts", "Dear customer", "x"),
    edit("near.ts", "value7 ", "x"),
  ]);
  expect(indented?.split("\n").slice(1)).toEqual([
    "3001\t\tif (total > limit) {",
    '3002\t\t\treturn refuse("too much");',
  ]);
  expect(numbered).toMatch(/Leave out read_file's line numbers.*\n3001\t/s);
  expect(minified).toMatch(/\n1\t\[From column \d+\].{0,200}function price\(n\)\{return n\*rate\}.{0,300}$/);
  expect(short).toMatch(/\n3002\t.*refuse/);
  expect([absent, several]).toEqual(matching(/Nothing in it is close/, /2 times in near.ts, at lines 8, 3011/));
});

test("reads and writes in one reply run in the order written", async () => {
  rig.write("order.txt", "first\n");
  const calls = [read("order.txt"), edit("order.txt", "first", "second"), read("order.txt")];
  const [before, , after, found] = await resultsOf(rig, [...calls, ["grep", { pattern: "second", path: "order.txt" }]]);
  expect([before, after, found]).toEqual(matching(/first/, /second/, /order\.txt.*second/));
});
