import type { ChangesPort } from "@/server/core/changes";
import type { NewLineComment } from "@/server/core/inputs";
import { cutQuote, NO_SUCH_LINE, type LineComment, type QuotedLine } from "@/server/core/line-comments";

/** How long a message waits for its lines. Work on the task's files, such as a merge, can keep them locked. */
const READING_MS = 10_000;

type Deps = { changes: ChangesPort; mask: (text: string) => string };

/**
 * Gives each comment the text of its line: as its sender quoted it, or else as the task's files have it. A line that
 * cannot be read never stops the message. Its comment goes without a quotation, and says so.
 */
export async function withQuotes(
  { changes, mask }: Deps,
  taskId: string,
  comments: NewLineComment[],
): Promise<LineComment[]> {
  const unquoted = comments.filter(({ quote }) => quote === undefined);
  const read = await readLines(changes, taskId, unquoted);
  return comments.map((comment) => {
    const { quote } = comment;
    if (quote === undefined) return { ...comment, ...(read[unquoted.indexOf(comment)] ?? NO_SUCH_LINE) };
    return { ...comment, quote: quote && cutQuote(mask(quote)) };
  });
}

async function readLines(changes: ChangesPort, taskId: string, comments: NewLineComment[]): Promise<QuotedLine[]> {
  if (comments.length === 0) return [];
  const places = comments.map(({ path, line, side }) => ({ path, line, side }));
  const read = await changes.lines(taskId, places, AbortSignal.timeout(READING_MS));
  return read.error ? [] : read.value;
}
