/** How much of a line is shown, unless the rest is asked for. */
export const LINE_CHARACTERS = 2000;

/** Encoded data, such as an image in a notebook, tells a model nothing. */
const ENCODED = /[A-Za-z0-9+/]{300}/;
const ENCODED_CHARACTERS = 40;

const MARKS = /\[Line cut here: it has \d+ characters\.|\[From column \d+\]/g;

/** Stands in for the rest of a line. */
export const restMark = (line: number, length: number, column: number): string =>
  `[Line cut here: it has ${length} characters. Read on with offset ${line}, column ${column}.]`;

/** Stands in for the start of a line. */
export const startMark = (column: number): string => (column > 1 ? `[From column ${column}]` : "");

export const marksIn = (text: string): number => text.match(MARKS)?.length ?? 0;

/** The start of a line that is too long to show whole. */
export function headOf(line: string): string {
  const encodedAt = line.slice(0, LINE_CHARACTERS).search(ENCODED);
  return line.slice(0, encodedAt < 0 ? LINE_CHARACTERS : encodedAt + ENCODED_CHARACTERS).replace(/\p{Cs}$/u, "");
}

/** About `length` characters of a line, of which a third come before `offset`, and the column that they start at. */
export function excerpt(line: string, offset: number, length: number): string {
  const start = Math.max(0, Math.min(offset - Math.floor(length / 3), line.length - length));
  const rest = start + length < line.length ? "[…]" : "";
  return (startMark(start + 1) + line.slice(start, start + length) + rest).toWellFormed();
}
