/** Tabs, line endings, and the bells, backspaces, shifts and colours of a terminal's log are all text. */
// oxlint-disable-next-line no-control-regex -- it looks for control characters
const NOT_IN_TEXT = /[\0-\u0006\u0010-\u0019\u001c-\u001f]/g;

/** Enough of a file to tell what it is. */
const SAMPLE_LENGTH = 64 * 1024;

/** A file's text. Null unless it is in UTF-8, or in UTF-16 with a byte order mark: a guess could change its words. */
export async function textIn(bytes: Uint8Array): Promise<string | null> {
  const { getEncoding } = await import("encoding-sniffer");
  const encoding = getEncoding(bytes, { maxBytes: 3, defaultEncoding: "utf-8" });
  try {
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
    const sample = text.slice(0, SAMPLE_LENGTH);
    // A log may have a stray control character.
    return (sample.match(NOT_IN_TEXT)?.length ?? 0) <= sample.length / 100 ? text : null;
  } catch {
    return null;
  }
}
