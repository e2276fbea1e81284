/** An `@` and what follows it up to the caret. `start` is the position of the `@`. */
export type Mention = { start: number; query: string };

const MAX_QUERY = 200;

/** The mention that ends at the caret. An `@` inside a word, as in an e-mail address or `react@19`, begins none. */
export function mentionAt(text: string, caret: number): Mention | null {
  const word =
    text
      .slice(Math.max(0, caret - MAX_QUERY), caret)
      .split(/\s/)
      .at(-1) ?? "";
  const query = /^[(["'`]*@(.*)$/.exec(word)?.[1];
  if (query === undefined || word.length === MAX_QUERY) return null;
  return { start: caret - query.length - 1, query };
}

/** What takes a mention's place. `before` and `after` are the characters around the mention, if there are any. */
export function textForPath(path: string, before = "", after = ""): string {
  if (/["'`]/.test(before)) return path;
  const quoted = /\s/.test(path) ? `"${path}"` : path;
  return /[ )\],.;:]/.test(after) ? quoted : `${quoted} `;
}
