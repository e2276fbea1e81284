import { isUtf8 } from "node:buffer";
import { MIMEType } from "node:util";

const HTML_TYPES = /^(text\/html|application\/xhtml\+xml)$/;
const TEXT_TYPES = /^text\/|[/+.-](json|jsonl|ndjson|xml|yaml|toml|javascript|ecmascript|typescript|sql|sh|graphql)$/;

/** What servers send when they do not know a file's type. The bytes decide. */
const UNKNOWN_TYPES = /^((application|binary)\/octet-stream)?$/;

/** How far into a page or an XML document its charset may be named. In other text, only a byte order mark names one. */
const DECLARATION_BYTES = 8192;
const MARK_BYTES = 3;

/** A reply's text, in its own charset. Null if the reply is not text. */
export async function decode(bytes: Buffer, contentType: string): Promise<{ text: string; isHtml: boolean } | null> {
  const type = parseType(contentType);
  const essence = type?.essence ?? "";
  const isHtml =
    HTML_TYPES.test(essence) || (!essence && /^\s*<(!doctype html|html)/i.test(bytes.toString("utf8", 0, 1024)));
  const isUnknown = !isHtml && UNKNOWN_TYPES.test(essence);
  if (!isHtml && !isUnknown && !TEXT_TYPES.test(essence)) return null;

  const { decodeBuffer, getEncoding } = await import("encoding-sniffer");
  const options = {
    transportLayerEncodingLabel: type?.params.get("charset") ?? undefined,
    maxBytes: isHtml ? DECLARATION_BYTES : essence.endsWith("xml") ? firstTagBytes(bytes) : MARK_BYTES,
    defaultEncoding: "utf-8",
  };
  // The standard gives this name to the charsets that have no decoder, such as ISO-2022-KR.
  const text = getEncoding(bytes, options) === "replacement" ? bytes.toString() : decodeBuffer(bytes, options);
  const isBinary = isUnknown && (text.includes("\0") || (text.includes("\uFFFD") && !isUtf8(bytes)));
  return isBinary ? null : { text, isHtml };
}

/** XML names its charset in its first tag. A later `<meta>` is that of some page in it, as in a feed. */
const firstTagBytes = (bytes: Buffer): number =>
  Math.max(MARK_BYTES, bytes.subarray(0, DECLARATION_BYTES).indexOf(">") + 1);

function parseType(contentType: string): MIMEType | undefined {
  try {
    // A header that was sent twice arrives as a list.
    return new MIMEType(contentType.split(",")[0] ?? "");
  } catch {
    return undefined;
  }
}
