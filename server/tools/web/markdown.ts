import { createRequire } from "node:module";
import { gfm } from "@joplin/turndown-plugin-gfm";
import Turndown from "turndown";
import { headline } from "@/server/core/text";

// The parser that Turndown itself uses. Its package declares its types under another name.
const { createDocument } = createRequire(import.meta.url)("@mixmark-io/domino") as {
  createDocument: (html: string, force: boolean) => Document;
};

/** What a reader of the page does not see, or cannot use as text. */
const CLUTTER =
  /^(script|style|title|noscript|noembed|noframes|template|iframe|object|svg|canvas|audio|video|select|datalist)$/;

const HIDING_STYLE = /(^|;)\s*(display\s*:\s*none|visibility\s*:\s*hidden)/i;

/** A Markdown table's cell is one line, and cannot hold these. */
const BLOCKS = "ul, ol, h1, h2, h3, h4, h5, h6, hr, blockquote, pre, table";

function isClutter(element: Element): boolean {
  const name = element.localName;
  if (CLUTTER.test(name) || (name === "dialog" && !element.hasAttribute("open"))) return true;
  // A body is often hidden only until the page's scripts have run.
  if (name === "body") return false;
  // The other tabs of a set, and folded sections, are content that a reader can open.
  if (element.getAttribute("role") === "tabpanel" || element.getAttribute("hidden") === "until-found") return false;
  return (
    element.hasAttribute("hidden") ||
    element.getAttribute("aria-hidden") === "true" ||
    HIDING_STYLE.test(element.getAttribute("style") ?? "")
  );
}

const all = (root: Element, selector: string): Element[] => Array.from(root.querySelectorAll(selector));

/** Removes the clutter, and makes every address absolute. */
function clean(root: Element, url: string): void {
  const base = URL.parse(root.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href ?? url;
  // A list of selectors would have the parser number all siblings, and then again after every removal.
  for (const element of all(root, "*").filter(isClutter)) element.remove();
  for (const element of [...all(root, "a"), ...all(root, "img")]) {
    const attribute = element.nodeName === "A" ? "href" : "src";
    const written = element.getAttribute(attribute);
    const address = written ? URL.parse(written, base) : null;
    element.removeAttribute("title");
    if (address && /^(https?|mailto):$/.test(address.protocol)) element.setAttribute(attribute, address.href);
    else element.removeAttribute(attribute);
  }
  for (const image of all(root, "img")) if (!image.getAttribute("alt")?.trim()) image.remove();
  for (const link of all(root, "a")) if (!link.textContent.trim() && !link.querySelector("img")) link.remove();
  for (const table of all(root, "table")) if (table.querySelector(BLOCKS)) table.setAttribute("role", "presentation");
  for (const lineBreak of all(root, "pre br")) lineBreak.replaceWith("\n");
}

const isForLayout = (table: Element | null): boolean => table?.getAttribute("role") === "presentation";

function fenced(pre: Element): string {
  const code = pre.textContent.replace(/\n$/, "");
  const classes = [pre.querySelector("code"), pre, pre.parentElement].map((element) => element?.className).join(" ");
  const language = /\b(?:language|lang|highlight-source)-([\w+#]+)/.exec(classes)?.[1] ?? "";
  const longestRun = (code.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `\n\n${fence}${language}\n${code}\n${fence}\n\n`;
}

/** A page as Markdown, under its title. It can take long and can overflow the stack, so the server runs it in a thread. */
export function toMarkdown(html: string, url: string): string {
  const turndown = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-", hr: "---" });
  turndown.use(gfm);
  // A model reads this, and nothing renders it. Escapes would only turn snake_case into snake\_case.
  turndown.escape = (text) => text;
  turndown.addRule("pre", { filter: "pre", replacement: (_, pre) => fenced(pre) });
  // The plugin would leave such a table as HTML.
  turndown.addRule("layoutTable", {
    filter: (node) => /^(TABLE|CAPTION|TR|TH|TD)$/.test(node.nodeName) && isForLayout(node.closest("table")),
    replacement: (content) => `\n\n${content}\n\n`,
  });

  // The plugin reads a table's rows once for each row, and the parser searches for them each time. This rule converts
  // nothing: it sees each table before the plugin does, and has the table keep its rows.
  turndown.addRule("keepRows", {
    filter(node) {
      if (node.nodeName === "TABLE") Object.defineProperty(node, "rows", { value: all(node, "tr") });
      return false;
    },
    replacement: (content) => content,
  });

  const { documentElement, head, body } = createDocument(html, true);
  const title = headline(head.querySelector("title")?.textContent ?? "", 300);
  clean(documentElement, url);
  return [title && `Title: ${title}`, body && turndown.turndown(body)].filter(Boolean).join("\n\n");
}
