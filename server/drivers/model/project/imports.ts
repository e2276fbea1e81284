/** No request has room for more of a file than this. */
const SEARCHED_CHARACTERS = 64 * 1024;

/** The paths that a file of instructions imports with `@path`, as CLAUDE.md does. One in code or a comment is no import. */
export function importsIn(text: string): string[] {
  if (!text.includes("@")) return [];
  const paths = new Set<string>();
  for (const [, written = ""] of proseOf(text.slice(0, SEARCHED_CHARACTERS)).matchAll(/(?<=^|\s)@((?:\\ |\S){1,300})/g))
    paths.add(written.replace(/#.*|[.,;:!?)\]*_"']+$/, "").replaceAll("\\ ", " "));
  paths.delete("");
  return [...paths];
}

/** It goes line by line, because a full Markdown parser would cost every task tens of milliseconds. */
function proseOf(text: string): string {
  const prose: string[] = [];
  let closer: string | undefined;
  for (const line of text.split("\n")) {
    if (closer) {
      if (line.includes(closer)) closer = undefined;
      continue;
    }
    const outsideCode = line.replaceAll(/<!--.{0,500}?-->|`[^`]+`/g, "-");
    closer = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1] ?? (/^\s*<!--/.test(outsideCode) ? "-->" : undefined);
    if (!closer) prose.push(outsideCode);
  }
  return prose.join("\n");
}
