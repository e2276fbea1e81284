import { isUtf8 } from "node:buffer";

/** Enough of a file to tell what it is. */
const SAMPLE_BYTES = 64 * 1024;

/** Tabs, line endings, and the bells, backspaces, shifts and colours of a terminal's log are all text. */
// oxlint-disable-next-line no-control-regex -- it looks for control characters
const NOT_IN_TEXT = /[\0-\u0006\u0010-\u0019\u001c-\u001f]/g;

const occurrences = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

/** The encoding of a text file. Null if it is no text, or is in an encoding that its bytes do not give away. */
export function encodingOf(bytes: Uint8Array): string | null {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const encoding = utf16In(sample) ?? (isUtf8(bytes) ? "utf-8" : encodingOfInvalidUtf8(bytes));
  if (!encoding) return null;
  const text = new TextDecoder(encoding).decode(sample);
  // A log may have a stray control character. In a binary file, about one byte in twelve is one.
  return occurrences(text, NOT_IN_TEXT) <= text.length / 100 ? encoding : null;
}

/** By the byte order mark, or else by the zero that UTF-16 has beside each ASCII character. */
function utf16In(sample: Uint8Array): string | null {
  if (sample[0] === 0xff && sample[1] === 0xfe) return "utf-16le";
  if (sample[0] === 0xfe && sample[1] === 0xff) return "utf-16be";
  const zerosAt = (parity: number) => sample.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  if (zerosAt(1) > sample.length * 0.4) return "utf-16le";
  return zerosAt(0) > sample.length * 0.4 ? "utf-16be" : null;
}

/** Either UTF-8 with a few broken characters, as in a log that was cut, or what Windows saves in Western languages. */
function encodingOfInvalidUtf8(bytes: Uint8Array): string | null {
  const firstNotAscii = bytes.findIndex((byte) => byte > 0x7f);
  const from = Math.max(0, firstNotAscii - SAMPLE_BYTES / 2);
  const sample = bytes.subarray(from, from + SAMPLE_BYTES);
  const text = new TextDecoder().decode(sample);
  const broken = occurrences(text, /\uFFFD/g);
  if (occurrences(text, /[^\p{ASCII}\uFFFD]/gu) >= broken * 2) return "utf-8";
  // Accented letters stand alone or in pairs. The encodings of other scripts have whole words of such bytes.
  return occurrences(text, /\P{ASCII}{3,}/gu) * 10 <= broken ? "windows-1252" : null;
}

const decode = (bytes: Uint8Array): string => new TextDecoder(encodingOf(bytes) ?? "utf-8").decode(bytes);

/** A text file as it is, or if it has a key in it, in UTF-8 with the key masked. */
export function maskedText(bytes: Uint8Array, mask: (text: string) => string): Uint8Array {
  const text = decode(bytes);
  const masked = mask(text);
  return masked === text ? bytes : Buffer.from(masked);
}

/** A stored text file, without its byte order mark, and with a line feed for every line ending. */
export const decodeText = (bytes: Uint8Array): string =>
  decode(bytes).replaceAll(/\r\n?/g, "\n").replaceAll("\0", "\uFFFD");
