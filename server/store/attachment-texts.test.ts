import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { decodeText, encodingOf } from "./attachment-texts";

const TEXT = "Größe: 5 °C\r\nnaïve café\r\n";

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-8 with a byte order mark", Buffer.from(`\uFEFF${TEXT}`)],
  ["UTF-16, as PowerShell saves it", Buffer.from(`\uFEFF${TEXT}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\uFEFF${TEXT}`, "utf16le").swap16()],
  ["UTF-16 without a mark", Buffer.from(TEXT, "utf16le")],
  ["Windows-1252", Buffer.from(TEXT, "latin1")],
])("text in %s is read as it was written", (_, bytes) => {
  expect(decodeText(bytes)).toBe("Größe: 5 °C\nnaïve café\n");
});

test("a log is text, with its colours, and when it is cut inside a character", () => {
  const log = Buffer.from("\u001B[32m✓\u001B[0m один\n✓ два\n✓");
  expect(decodeText(log.subarray(0, -1))).toBe("\u001B[32m✓\u001B[0m один\n✓ два\n\uFFFD");
});

test("a log from tmux is text, though each colour ends in a shift", () => {
  expect(encodingOf(Buffer.from("\u001B[32mok\u001B[m\u000F\n"))).toBe("utf-8");
});

test.each([
  ["an archive", gzipSync(Array.from({ length: 999 }, (_, index) => index * index).join())],
  ["zeros", Buffer.alloc(100)],
  ["Windows-1251, which would be read as nonsense", Buffer.from("cff0e8e2e5f22c20ece8f0", "hex")],
])("it gives no encoding for %s", (_, bytes) => {
  expect(encodingOf(bytes)).toBeNull();
});
