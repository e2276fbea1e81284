import { isUtf8 } from "node:buffer";
import { MIMEType } from "node:util";

const HTML_TYPES = /^(text\/html|application\/xhtml\+xml)$/;
const TEXT_TYPES = /^text\/|[/+.-](json|jsonl|ndjson|xml|yaml|toml|javascript|ecmascript|typescript|sql|sh|graphql)$/;

/** What servers send when they do not know a file's type. The bytes decide. */
const UNKNOWN_TYPES = /^((application|binary)\/octet-stream)?$/;

const BYTE_ORDER_MARKS = { efbbbf: "utf-8", fffe: "utf-16le", feff: "utf-16be" };

/** How much of a reply is searched for its charset, and for signs that it is not text. */
const START_BYTES = 8192;

/** A reply's text, in its own charset. Null if the reply is not text. */
export function decode(bytes: Buffer, contentType: string): { text: string; isHtml: boolean } | null {
  const type = parseType(contentType);
  const essence = type?.essence ?? "";
  const start = bytes.toString("latin1", 0, START_BYTES);
  const marked = Object.entries(BYTE_ORDER_MARKS).find(([mark]) => bytes.toString("hex", 0, 3).startsWith(mark))?.[1];
  const isHtml = HTML_TYPES.test(essence) || (!essence && /^(\xEF\xBB\xBF)?\s*<(!doctype html|html)/i.test(start));
  const isPlain = UNKNOWN_TYPES.test(essence) && (marked || (isUtf8(bytes) && !start.includes("\0")));
  if (!isHtml && !isPlain && !TEXT_TYPES.test(essence)) return null;

  const labels = [marked, type?.params.get("charset"), declaredIn(start, isHtml)];
  const decoder = labels.map(decoderFor).find(Boolean) ?? new TextDecoder(isUtf8(bytes) ? "utf-8" : "windows-1252");
  // Some versions of Node read windows-1252 as Latin-1, unless they are streaming.
  return { text: decoder.decode(bytes, { stream: true }) + decoder.decode(), isHtml };
}

function parseType(contentType: string): MIMEType | undefined {
  try {
    // A header that was sent twice arrives as a list.
    return new MIMEType(contentType.split(",")[0] ?? "");
  } catch {
    return undefined;
  }
}

/** The charset that a page or an XML document names. One that can be read as ASCII is not in UTF-16, whatever it says. */
function declaredIn(start: string, isHtml: boolean): string | undefined {
  const inXml = /^<\?xml[^>]{0,100}encoding=["']([\w-]+)/.exec(start);
  const inHtml = isHtml ? /<meta\s[^>]{0,200}?charset\s{0,8}=\s{0,8}["']?([\w-]+)/i.exec(start) : null;
  return (inHtml ?? inXml)?.[1]?.replace(/^utf-16.*/i, "utf-8");
}

function decoderFor(label: string | null | undefined): TextDecoder | undefined {
  try {
    return label ? new TextDecoder(label) : undefined;
  } catch {
    return undefined;
  }
}
