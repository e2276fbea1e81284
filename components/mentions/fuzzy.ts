/** A file, or a folder with a slash at its end. `nameAt` is where the last part of its path begins in `folded`. */
export type Candidate = { path: string; folded: string; nameAt: number };

/** macOS stores an accent apart from its letter, and a keyboard types the two as one. */
const fold = (text: string): string => text.normalize().toLowerCase();

const nameStart = (path: string): number => path.lastIndexOf("/", path.length - 2) + 1;

/** A path as its folder and its name. */
export const splitPath = (path: string) => ({
  folder: path.slice(0, nameStart(path)),
  name: path.slice(nameStart(path)),
});

/** The files, and the folders that they are in, ready to be searched many times. */
export function candidatesOf(files: string[]): Candidate[] {
  const folders = new Set<string>();
  for (const file of files)
    for (let { folder } = splitPath(file); folder && !folders.has(folder); folder = splitPath(folder).folder)
      folders.add(folder);
  return [...files, ...folders].map((path) => {
    const folded = fold(path);
    return { path, folded, nameAt: nameStart(folded) };
  });
}

/** How many letters of a text lie between those of the query, from a position on. Null if it lacks them, in their order. */
function gapsIn(text: string, query: string, from: number): number | null {
  let end = from - 1;
  for (let index = 0; index < query.length; index += 1) {
    end = text.indexOf(query.charAt(index), end + 1);
    if (end < 0) return null;
  }
  // Going back from the end of the first match finds its latest start.
  let start = end;
  for (let index = query.length - 2; index >= 0; index -= 1) start = text.lastIndexOf(query.charAt(index), start - 1);
  return end - start + 1 - query.length;
}

/** No path is as long as this, so the kind of a match counts for more than any length. */
const TIER = 100_000;

/** Lower is better. A match in the name beats one in the folders, an unbroken one a scattered one, and then the shorter wins. */
function costOf({ folded, nameAt }: Candidate, query: string): number | null {
  if (query === "") return (nameAt > 0 ? TIER : 0) + (folded.startsWith(".") ? TIER / 2 : 0) + nameAt;
  const gaps = gapsIn(folded, query, 0);
  if (gaps === null) return null;
  if (folded.startsWith(query, nameAt)) return 4 * (folded.length - nameAt) + nameAt;
  if (folded.includes(query, nameAt) || folded.startsWith(query)) return TIER + folded.length;
  // The folders under one that matches would crowd out its files.
  if (folded.endsWith("/") && gapsIn(folded.slice(0, nameAt), query, 0) !== null) return null;
  if (folded.includes(query)) return 2 * TIER + folded.length;
  const gapsInName = gapsIn(folded, query, nameAt);
  return gapsInName === null ? 4 * TIER + 4 * gaps + folded.length : 3 * TIER + 4 * gapsInName + folded.length;
}

/** The paths that fit a query best, the best first. */
export function bestMatches(candidates: Candidate[], typed: string, most: number): string[] {
  const query = fold(typed).replace(/^\.\//, "");
  const best: { path: string; cost: number }[] = [];
  for (const candidate of candidates) {
    const cost = costOf(candidate, query);
    if (cost === null || cost >= (best[most - 1]?.cost ?? Infinity)) continue;
    best.splice(best.findLastIndex((each) => each.cost <= cost) + 1, 0, { path: candidate.path, cost });
    best.splice(most);
  }
  return best.map(({ path }) => path);
}
