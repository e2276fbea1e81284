import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { textIn } from "./texts";

const TEXT = "Größe: 5 °C\r\nnaïve café\r\n";
const MARKED = `\uFEFF${TEXT}`;

test.each([
  ["UTF-8", TEXT, Buffer.from(TEXT)],
  ["UTF-8 with a byte order mark", MARKED, Buffer.from(MARKED)],
  ["UTF-16, as PowerShell saves it", MARKED, Buffer.from(MARKED, "utf16le")],
  ["big-endian UTF-16", MARKED, Buffer.from(MARKED, "utf16le").swap16()],
])("text in %s is read as it was written", async (_, text, bytes) => {
  expect(await textIn(bytes)).toBe(text);
});

test.each([
  ["a log from tmux, where each colour ends in a shift", "\u001B[32m✓\u001B[m\u000F один\n"],
  ["a page that names another charset", '<meta charset="koi8-r">да'],
  ["one character", "a"],
])("%s is text in UTF-8", async (_, text) => {
  expect(await textIn(Buffer.from(text))).toBe(text);
});

test.each([
  ["an archive", gzipSync(Array.from({ length: 999 }, (_, index) => index * index).join())],
  ["zeros", Buffer.alloc(100)],
  ["UTF-16 without a mark", Buffer.from("A plain line", "utf16le")],
  ["Polish in Windows-1250, which Windows-1252 would read as other letters", Buffer.from("a3f3649f", "hex")],
])("it finds no text in %s", async (_, bytes) => {
  expect(await textIn(bytes)).toBeNull();
});
