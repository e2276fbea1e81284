import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { byteLength } from "@/server/core/text";
import { listen } from "@/test/support/http";
import { behindProxy, startProxy } from "@/test/support/proxy";
import { decode } from "./decode";
import { download } from "./download";
import { HtmlReader } from "./html";
import { toMarkdown } from "./markdown";
import { partOf, webFetchTool } from "./web-fetch";

const PAGE = "https://docs.invalid/guide/page.html";

test.each([
  ["<title>The guide</title><h2>Set max_steps</h2>", "Title: The guide\n\n## Set max_steps"],
  [
    '<a href="../a b">Up</a> <img alt="Plan" src=p.png>',
    "[Up](https://docs.invalid/a%20b) ![Plan](https://docs.invalid/guide/p.png)",
  ],
  ['<base href="/v2/"><a href=x>X</a> <a href="javascript:go()">Go</a>', "[X](https://docs.invalid/v2/x) Go"],
  [
    '<img alt="Dot" src="data:image/gif;base64,AA"><img src=pixel.gif><a href=/><svg><title>Icon</title></svg></a>Text',
    "Text",
  ],
  [
    '<style>p{}</style><p hidden>a<p style="color:red; DISPLAY: none">b<p aria-hidden=true>c<!-- d --><p>Shown',
    "Shown",
  ],
  ['<body style="visibility:hidden"><div role=tabpanel hidden>Second tab</div>', "Second tab"],
  ['<pre class="language-js"><span>a &lt; b</span><br>  ```</pre>', "````js\na < b\n  ```\n````"],
  [
    "<table><tr><th>Key<th>Use<tr><td>one<td>two<script>x</script></table>",
    "| Key | Use |\n| --- | --- |\n| one | two |",
  ],
  ["<table><tr><td>Side<td><ul><li>Item</ul></table>", "Side\n\n-   Item"],
  ["", ""],
])("%s becomes Markdown", (html, markdown) => expect(toMarkdown(html, PAGE)).toBe(markdown));

test("a page whose thread fails loses only its tags, in linear time even if they are never closed", async () => {
  const reader = new HtmlReader(join(import.meta.dirname, "no-such-script.js"));
  for (const piece of ["<!--", "<script>", "<a ", " ", "<"])
    expect(await reader.read(`<p>Kept</p>${piece.repeat(300_000)}`, PAGE, new AbortController().signal)).toMatch(
      /^\(This page could not .*\n\nKept/,
    );
});

test.each([
  ["text/plain; charset=Shift_JIS", "93fa967b", "日本"],
  ["text/html", `${Buffer.from('<meta charset="koi8-r">').toString("hex")}c4c1`, '<meta charset="koi8-r">да'],
  ["text/plain; charset=latin1", "efbbbfc3a9", "é"],
  ["application/octet-stream", "fffee900", "é"],
  ["text/plain; charset=unheard-of", "c3a9", "é"],
  ["text/plain; charset=iso-8859-1", "93e994", "“é”"],
  ["text/plain", "41e942", "A\uFFFDB"],
  ["text/markdown", Buffer.from('<meta charset="koi8-r">да').toString("hex"), '<meta charset="koi8-r">да'],
  ["text/xml", `${Buffer.from('<?xml encoding="koi8-r"?>').toString("hex")}c4c1`, '<?xml encoding="koi8-r"?>да'],
  ["text/plain; charset=hz-gb-2312", "4869", "Hi"],
  ["application/octet-stream", "41efbfbd42", "A\uFFFDB"],
  ["application/vnd.api+json", "7b7d", "{}"],
])("%s is read in the right charset", async (type, hex, text) => {
  expect((await decode(Buffer.from(hex, "hex"), type))?.text).toBe(text);
});

test.each([
  ['<?xml version="1.0" encoding="UTF-8"?>', "latin1", "utf8"],
  ['<?xml version="1.0" encoding="ISO-8859-1"?>', "utf-8", "latin1"],
  ["", "latin1", "utf8"],
] as const)("a feed that begins with '%s' is not read in the charset of a page in it", async (start, inner, own) => {
  const feed = `${start}<rss><![CDATA[<head><meta charset="${inner}">Größe]]></rss>`;
  expect((await decode(Buffer.from(feed, own), "application/rss+xml"))?.text).toBe(feed);
});

test("a reply with no type is HTML, text or refused, by its bytes", async () => {
  expect(await decode(Buffer.from("\uFEFF<!DOCTYPE html>"), "")).toMatchObject({ isHtml: true });
  expect(await decode(Buffer.from("<b>"), "")).toEqual({ text: "<b>", isHtml: false });
  expect(await decode(Buffer.from([0, 1, 2]), "")).toBeNull();
  expect(await decode(Buffer.from([0x89, 0x50, 0x4e]), "")).toBeNull();
});

test("the parts of a page each fit the room, and together are the whole", () => {
  const text = `${"😀".repeat(900)}\n${"A line of text\n".repeat(300)}`;
  const page = { url: PAGE, status: 200, text };
  let whole = "";
  for (let offset = 0; offset >= 0;) {
    const { output } = partOf(page, offset, 1000);
    const [, part, next] = /^.*?\n\n(.*?)(?:\n\[Cut here.* offset (\d+)\.\])?$/s.exec(output) ?? [];
    expect([byteLength(output) <= 1000, output.isWellFormed()]).toEqual([true, true]);
    whole += part;
    offset = Number(next ?? -1);
  }
  expect(whole).toBe(text);
  expect(() => partOf(page, text.length, 1000)).toThrow("past the end");
});

test("a name is connected to at the checked address alone, unless a proxy applies to it", async () => {
  const site = await listen(async ({ headers }, response) => response.end(headers.host));
  const proxy = await startProxy();
  onTestFinished(() => [site, proxy].forEach((server) => server.close()));
  const url = behindProxy(site.url, "site.invalid");
  const get = async (addresses: string[], httpProxy = "", noProxy = "") => {
    const options = { proxy: { httpProxy, httpsProxy: "", noProxy }, signal: new AbortController().signal };
    return (await download(url, { ...options, reach: async () => addresses })).bytes.toString();
  };
  const { host } = new URL(url);
  expect([await get(["127.0.0.1"]), await get(["127.0.0.1"], proxy.url, "site.invalid")]).toEqual([host, host]);
  await expect(get([])).rejects.toThrow("No address was found for site.invalid");
  expect(proxy.seen).toEqual([]);
  expect([await get([], proxy.url), proxy.seen]).toEqual([host, [`GET ${url}/`]]);
});

test("the tool costs a model about 60 tokens", () => {
  const { name, description, inputSchema: parameters } = webFetchTool;
  expect(JSON.stringify({ name, description, parameters }).length / 4).toBeLessThanOrEqual(60);
});
