import type { Root } from "mdast";
import type { Options } from "mdast-util-from-markdown";
import { memo, type PropsWithChildren } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { plain } from "@/components/ui/format";
import { parseIfSafe } from "@/server/core/markdown-guard";
import { Highlighted } from "./highlighted";

/** What the plugins before this one have added to the parser. */
type Additions = { micromarkExtensions?: Options["extensions"]; fromMarkdownExtensions?: Options["mdastExtensions"] };

/** A plugin that shows a text as it is, where parsing or rendering it could freeze the page. */
function guardParser(this: { parser?: unknown; data(): object & Additions }): void {
  const { micromarkExtensions: extensions, fromMarkdownExtensions: mdastExtensions } = this.data();
  this.parser = (text: string) => parseIfSafe(text, { extensions, mdastExtensions }) ?? asItIs(text);
}

const asItIs = (value: string): Root => ({
  type: "root",
  children: [
    {
      type: "paragraph",
      data: { hProperties: { className: ["whitespace-pre-wrap"] }, hChildren: [{ type: "text", value }] },
      children: [],
    },
  ],
});

const plugins = [remarkGfm, guardParser];

const webOnly = (url: string): string => (/^https?:\/\//i.test(url) ? url : "");

const components: Components = {
  a: ({ href, children }) =>
    href ? (
      <a href={href} title={href} target="_blank" rel="noreferrer noopener">
        {children}
      </a>
    ) : (
      children
    ),
  code: ({ className, children }) => (
    <code>
      {typeof children === "string" && className ? (
        <Highlighted language={className.replace("language-", "")} text={children} />
      ) : (
        children
      )}
    </code>
  ),
  pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
  // An agent's headings are demoted, so that they rank below the page's own.
  ...Object.fromEntries(
    ["h1", "h2", "h3", "h4", "h5", "h6"].map((tag) => [
      tag,
      ({ children }: PropsWithChildren) => <h3 data-level={tag}>{children}</h3>,
    ]),
  ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
  // Loading an image would send its address, and whatever an agent put in it, to another site.
  img: ({ alt }) => <span className="text-muted">[image{alt && `: ${alt}`}]</span>,
};

/** Untrusted Markdown: raw HTML stays text, images are not loaded, and only web addresses are links. */
export const Markdown = memo(function Markdown({ text, streaming = false }: { text: string; streaming?: boolean }) {
  return (
    <div className="prose" aria-busy={streaming}>
      <ReactMarkdown remarkPlugins={plugins} components={components} urlTransform={webOnly}>
        {plain(text)}
      </ReactMarkdown>
    </div>
  );
});
