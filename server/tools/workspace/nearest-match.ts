import { excerpt } from "./long-lines";
import { ResultPage } from "./page";
import { positionIn } from "./text-file";

/** These bound the work on a large file. */
const MAX_CHARACTERS = 4000;
const MAX_PIECES = 60;
const MAX_PLACES = 200;

/** How much of the wanted text a place must have to be worth showing. */
const MIN_SHARE = 0.4;

const MAX_LINES = 30;
const SHOWN_CHARACTERS = 400;

type Piece = { text: string; offset: number };

/** Under a heading, the numbered lines of `text` that are most like `wanted`. Null if none are much like it. */
export function showNearest(heading: string, text: string, wanted: string, resultBytes: number): string | null {
  const nearest = findNearest(text, wanted.slice(0, MAX_CHARACTERS));
  if (!nearest) return null;
  const { line, column } = positionIn(text, nearest.from);
  const lineFeed = text.indexOf("\n", nearest.to);
  const lines = text.slice(nearest.from - column + 1, lineFeed < 0 ? undefined : lineFeed).split("\n");

  const page = new ResultPage(resultBytes);
  page.add(heading);
  const length = Math.min(SHOWN_CHARACTERS, Math.floor(resultBytes / 4));
  for (const [index, whole] of lines.entries()) {
    const row = `${line + index}\t${excerpt(whole, index === 0 ? column - 1 : 0, length)}`;
    if (index >= MAX_LINES || !page.add(row)) return page.text(`read on with offset ${line + index}.`);
  }
  return page.text();
}

/**
 * Cuts the wanted text into short pieces, which survive other indentation and a wrong word. The rarest pieces
 * suggest places, and the place that has most of the pieces around it wins.
 */
function findNearest(text: string, wanted: string): { from: number; to: number } | null {
  const cuts = wanted.length < 16 ? /\w{1,3}|[^\s\w]{1,3}/g : /\w{1,5}|[^\s\w]{1,5}/g;
  const all = Array.from(wanted.matchAll(cuts), (match) => ({ text: match[0], offset: match.index }));
  const stride = Math.ceil(all.length / MAX_PIECES);
  const pieces = all.filter((_, index) => index % stride === 0);
  const starts = pieces
    .map((piece) => startsSuggestedBy(piece, text))
    .toSorted((a, b) => a.length - b.length)
    .flat();

  const slack = Math.ceil(wanted.length / 2);
  let best = null;
  let bestScore = MIN_SHARE * pieces.reduce((sum, piece) => sum + piece.text.length, 0);
  for (const start of [...new Set(starts)].slice(0, MAX_PLACES)) {
    const from = Math.max(0, start - slack);
    const around = text.slice(from, start + wanted.length + slack);
    const found = pieces.flatMap((piece) => {
      const at = closestTo(start - from + piece.offset, piece.text, around);
      return at < 0
        ? []
        : { at: from + at, length: piece.text.length, drift: Math.abs(from + at - start - piece.offset) };
    });
    // A piece counts for less the further it is from where it should be.
    const score = found.reduce((sum, { length, drift }) => sum + length / (1 + drift / wanted.length), 0);
    if (score <= bestScore) continue;
    bestScore = score;
    best = { from: Math.min(...found.map(({ at }) => at)), to: Math.max(...found.map(({ at }) => at)) };
  }
  return best;
}

function startsSuggestedBy(piece: Piece, text: string): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(piece.text); at >= 0 && starts.length < MAX_PLACES; at = text.indexOf(piece.text, at + 1))
    starts.push(at - piece.offset);
  return starts;
}

/** The occurrence of a piece that is closest to an offset, or -1. */
function closestTo(offset: number, piece: string, text: string): number {
  const before = text.lastIndexOf(piece, offset);
  const after = text.indexOf(piece, offset);
  return before < 0 || (after >= 0 && after - offset < offset - before) ? after : before;
}
