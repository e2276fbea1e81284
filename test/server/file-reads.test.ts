import { expect, test } from "vitest";
import { edit, grep, read, resultsInTurn, write } from "@/test/support/files";
import type { ScriptedCall } from "@/test/support/model";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const SECRET = "dummy-key-0123456789";
const MIB = 1024 * 1024;

const rig = sharedRig({
  config: (url) => ({
    providers: {
      test: { type: "openai-compatible", base_url: `${url}/v1` },
      small: { type: "openai-compatible", base_url: `${url}/v1`, context_window: 8000 },
    },
    permissions: { allow: ["write_file", "edit_file", "lab__work"] },
  }),
  agents: [{ name: "reader", tools: ["read_file", "grep", "list_files", "lab__work"], can_delegate: false }],
  env: { OPENAI_API_KEY: SECRET },
  files: { "poem/a.txt": "one\ntwo\nthree\nfour\nfive\n", "poem/b.txt": "three\n" },
});

const SMALL = { agent: "reader", model: "small:scripted" };

/** Every result of a model with a small window that makes a call, and then follows each note on how to read on. */
async function readToTheEnd([tool, input]: ScriptedCall): Promise<string[]> {
  const pages: string[] = [];
  for (let next: object | undefined = {}; next;) {
    const [page = ""] = await resultsOf(rig, [[tool, { ...(input as object), ...next }]], SMALL);
    const [, offset, column] = /on with offset (\d+)(?:, column (\d+))?\.\]$/.exec(page) ?? [];
    pages.push(page);
    next = offset ? { offset, column } : undefined;
  }
  expect(pages.length).toBeGreaterThan(1);
  for (const page of pages) expect(Buffer.byteLength(page)).toBeLessThan(10_000);
  return pages.map((page) => page.replace(/\n\[Cut here: .*$|\[Line cut here: .*$/, ""));
}

test("a long line is shortened, and does not hide the lines after it", async () => {
  rig.write("bundle.js", `first\n${"x=1;".repeat(100_000)}\nlast\n`);
  const [result] = await resultsOf(rig, [read("bundle.js")]);
  expect(result?.split("\n")).toEqual([
    "1\tfirst",
    `2\t${"x=1;".repeat(500)}[Line cut here: it has 400000 characters. Read on with offset 2, column 2001.]`,
    "3\tlast",
  ]);
});

test("a notebook's images take little room", async () => {
  const image = Buffer.alloc(90_000, "picture").toString("base64");
  const cell = (number: number) => ({ source: [`plot(${number})`], outputs: [{ data: { "image/png": image } }] });
  rig.write("plots.ipynb", JSON.stringify({ cells: Array.from({ length: 40 }, (_, n) => cell(n)) }, null, 1));
  const [result = ""] = await resultsOf(rig, [read("plots.ipynb")]);
  expect(result).toContain("plot(39)");
  expect(result.length).toBeLessThan(20_000);
});

test("a file over 10 MiB is read in parts, masked, and a change to it says what to do", async () => {
  // The secret lies across the end of the first mebibyte.
  rig.write("big.log", `${"-".repeat(MIB - 10)}${SECRET}\r\n${"a log line\r\n".repeat(MIB)}the end`);
  const results = await resultsOf(rig, [
    read("big.log", { offset: 2, limit: 1 }),
    read("big.log", { column: MIB - 11 }),
    read("big.log", { offset: MIB + 1 }),
    read("big.log", { offset: 2 * MIB }),
    edit("big.log", "the end", "x"),
  ]);
  expect(results).toEqual([
    expect.stringMatching(/^2\ta log line\n\[Cut here: .* offset 3\.\]$/),
    `1\t[From column ${MIB - 11}]--[masked]`,
    `${MIB + 1}\ta log line\n${MIB + 2}\tthe end`,
    "The file has only 1,048,578 lines.",
    expect.stringContaining("Use a shell command"),
  ]);
});

test("no cut shows a part of a secret", async () => {
  rig.write("edge/key.txt", `${"- ".repeat(145)}${SECRET}${"- ".repeat(840)}${SECRET}${"- ".repeat(100)}\n`);
  const results = await resultsOf(rig, [read("edge/key.txt"), grep("^-", { path: "edge" })]);
  expect(results.join()).not.toContain("dummy");
});

test("grep shows the text around each match in a long line, with a column that read_file takes", async () => {
  const filler = "é=1;".repeat(300_000);
  rig.write("min/app.js", `${filler}needle(one)${filler}needle(two)${filler}\n`);
  const [found = "", many] = await resultsOf(rig, [grep("needle", { path: "min" }), grep("1", { path: "min" })]);
  expect(found.split("\n")).toEqual(
    ["one", "two"].map((word) => expect.stringMatching(`^min/app.js:1:\\[From column \\d+\\].{100}needle\\(${word}`)),
  );
  expect(many).toMatch(/This line has more matches/);
  const [, column, text] = /column (\d+)\](.*)\[…\]$/.exec(found) ?? [];
  expect((await resultsOf(rig, [read("min/app.js", { column })]))[0]).toContain(`]${text}`);
});

test("grep places the matches of each long line, also after one that has too many", async () => {
  const gap = (length: number) => "é".repeat(length);
  const lines = [`${gap(500)}pin${gap(900)}`, `${gap(200)}pin`.repeat(20), "pin", `${gap(700)}pin${gap(900)}`];
  rig.write("rows.jsonl", [...lines, ...lines].join("\r\n"));
  const [found = ""] = await resultsOf(rig, [grep("pin", { path: "rows.jsonl" })]);
  const places = found.match(/(?<=^rows.jsonl:)[1458]:\[From column \d+/gm);
  expect(places).toEqual(["1:[From column 401", "4:[From column 601", "5:[From column 401", "8:[From column 601"]);
  expect(found.match(/more matches/g)).toHaveLength(2);
});

test("grep gives context lines, or only the files", async () => {
  const calls = [grep("three", { path: "poem", context: 1 }), grep("three|two", { path: "poem", files_only: true })];
  expect(await resultsOf(rig, calls)).toEqual([
    "poem/a.txt-2-two\npoem/a.txt:3:three\npoem/a.txt-4-four\npoem/b.txt:1:three",
    "poem/a.txt\npoem/b.txt",
  ]);
});

test("in a small window, reading on gives every line, character, match and file once", async () => {
  const lines = Array.from({ length: 280 }, (_, index) => `${"é".repeat(20)} number ${1000 + index}`);
  const long = "😀 é ".repeat(3000);
  rig.write("paged/lines.txt", lines.join("\n"));
  rig.write("paged/long.txt", long);
  for (const line of lines) rig.write(`many/${line}`, "");
  const whole = async (call: ScriptedCall) => (await readToTheEnd(call)).join("\n").split("\n");

  expect(await whole(read("paged/lines.txt"))).toEqual(lines.map((line, index) => `${index + 1}\t${line}`));
  expect(await whole(grep("number", { path: "paged" }))).toEqual(
    lines.map((line, index) => `paged/lines.txt:${index + 1}:${line}`),
  );
  expect(await whole(["list_files", { path: "many" }])).toEqual(lines.map((line) => `many/${line}`));
  const parts = await whole(read("paged/long.txt"));
  expect(parts.map((part) => part.replace(/^1\t(\[From column \d+\])?/, "")).join("")).toBe(long);
});

test("any other tool's result is cut to a small window, and kept whole for people", async () => {
  const output = "word ".repeat(8000);
  const tool = rig.lab.gate(output);
  tool.open();
  const task = await rig.start([{ calls: [tool.call] }], SMALL);
  expect((await task.last()).results).toEqual([
    expect.stringMatching(/^.{1000,10000}\n\[Cut here: the whole is 40000/),
  ]);
  const finished = (await task.events()).find(({ type }) => type === "call.finished");
  expect(await rig.ok("GET", await task.path(`/outputs/${finished?.seq}`))).toEqual({ output });
});

test("a template such as .env.example is a file like any other, and real key files stay hidden", async () => {
  rig.write("env/.env.local", "PORT=secret");
  const results = await resultsInTurn(rig, [
    write("env/.env.example", "PORT=80\n"),
    read("env/.env.example"),
    grep("PORT", { path: "env" }),
    grep("PORT", { path: "env", files_only: true }),
    ["list_files", { path: "env" }],
  ]);
  expect(results.slice(1)).toEqual([
    "1\tPORT=80",
    "env/.env.example:1:PORT=80",
    "env/.env.example",
    "env/.env.example",
  ]);
});
