const encoder = new TextEncoder();

export const byteLength = (text: string): number => encoder.encode(text).length;

/** As much of the start of a text as fits in `maxBytes` of UTF-8. */
export const startWithin = (text: string, maxBytes: number): string =>
  text.slice(0, encoder.encodeInto(text, new Uint8Array(maxBytes)).read);

/** The text within `maxBytes` of UTF-8, the mark of the cut included. */
export function cutToBytes(text: string, maxBytes: number): string {
  if (text.length * 3 <= maxBytes) return text;
  const total = byteLength(text);
  if (total <= maxBytes) return text;
  const mark = `\n[Cut here: the whole is ${total} bytes.]`;
  return startWithin(text, maxBytes - mark.length) + mark;
}

const FEWEST_BYTES = 200;

/**
 * The most that each of these sizes may be, for about `total` in all. Each has an equal share, and what a small one
 * leaves goes to the larger ones. Infinity means that all fit.
 */
export function fairShare(sizes: number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return Math.max(share, FEWEST_BYTES);
    left -= size;
  }
  return Infinity;
}

/** The start of a cut text, back to its last whole line, unless that would lose most of it. */
export function toLastWholeLine(start: string): string {
  const lines = start.slice(0, start.lastIndexOf("\n") + 1);
  return lines.length > start.length / 2 ? lines : start;
}

/** Texts within about `maxBytes` in all. */
export function cutEvenly(texts: string[], maxBytes: number): string[] {
  const most = fairShare(texts.map(byteLength), maxBytes);
  return texts.map((text) => cutToBytes(text, most));
}

/** The start of a text, on one line. */
export function headline(text: string, length: number): string {
  const line = text
    .trimStart()
    .slice(0, length * 4)
    .replaceAll(/\s+/g, " ")
    .trimEnd();
  return (line.length > length ? `${line.slice(0, length - 1).trimEnd()}…` : line).toWellFormed();
}

export const count = (number: number, one: string, many = `${one}s`): string =>
  `${number.toLocaleString("en-US")} ${number === 1 ? one : many}`;

export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;

/** A figure, marked if all or part of it is an estimate. */
export const marked = (figure: string, isEstimated?: boolean): string => (isEstimated ? `~${figure}` : figure);

/** The start and the end of a text that is over `length`, with the cut between them marked. */
export function cutMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const start = Math.floor(length / 3);
  return `${text.slice(0, start)}\n[Cut here: ${count(text.length - length, "character")} left out.]\n${text.slice(start - length)}`.toWellFormed();
}

/** The bracket that opens one of Tiller's lines, even with spaces or invisible characters among the letters after it. */
const TILLER_BRACKET = new RegExp(`\\[(?=${"tiller:".replaceAll(/./g, "[\\s\\p{Cf}]{0,8}$&")})`, "giu");

/** Text that an agent wrote, made unable to pass for one of Tiller's lines, and so for a person's message. */
export const defuse = (text: string): string => text.replaceAll(TILLER_BRACKET, "[quoted ");
