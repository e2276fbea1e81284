const encoder = new TextEncoder();

export const byteLength = (text: string): number => encoder.encode(text).length;

/** The text within `maxBytes` of UTF-8, the mark of the cut included. */
export function cutToBytes(text: string, maxBytes: number): string {
  if (text.length * 3 <= maxBytes) return text;
  const total = byteLength(text);
  if (total <= maxBytes) return text;
  const mark = `\n[Cut here: the whole is ${total} bytes.]`;
  const { read } = encoder.encodeInto(text, new Uint8Array(maxBytes - mark.length));
  return text.slice(0, read) + mark;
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

/** The start and the end of a text that is over `length`, with the cut between them marked. */
export function cutMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const start = Math.floor(length / 3);
  return `${text.slice(0, start)}\n[Cut here: ${count(text.length - length, "character")} left out.]\n${text.slice(start - length)}`.toWellFormed();
}
