import { expect, test } from "vitest";
import { pastedFiles } from "./pasted-files";

test.each([
  ["a screenshot", "", "", 1],
  ["a file from Finder", "image.png", "", 1],
  ["a file from a Linux file manager", "/srv/shots/image.png\n", "", 1],
  ["an image from a page", "https://example.com/a?b", '<img src="https://example.com/a?b">', 1],
  ["cells of a spreadsheet", "1\t2\r\n3\t4", "<table></table>", 0],
  ["a cell with an address", "https://example.com/", "<table></table>", 0],
  ["a sentence that ends in the picture's name", "See image.png", "<p></p>", 0],
])("a paste of %s", (_, text, html, attached) => {
  const getData = (type: string) => (type === "text/plain" ? text : html);
  expect(pastedFiles({ files: [{ name: "image.png" }], getData })).toHaveLength(attached);
});
