import { shownPath } from "@/server/core/plain-text";

/** The lines of a file's header that only repeat its name, or give the ids of its two sides. */
const SAYS_NOTHING = /^(index |--- |\+\+\+ |similarity index )/;

/** Git writes each byte of a name that is not ASCII as a backslash and three octal digits. */
function withoutOctal(name: string): string {
  return name.replaceAll(/\\\\|(?:\\[0-7]{3})+/g, (escapes) => {
    if (escapes === "\\\\") return escapes;
    const bytes = escapes
      .slice(1)
      .split("\\")
      .map((digits) => Number.parseInt(digits, 8));
    return shownPath(new TextDecoder("utf-8", { ignoreBOM: true }).decode(Uint8Array.from(bytes)));
  });
}

/** Splits a git patch into its files. A change of mode, a rename and the like stay among a file's lines. */
export function filesOfPatch(patch: string): { name: string; lines: string[] }[] {
  return patch.split(/\n(?=diff --git )/).map((part) => {
    const [first = "", ...rest] = part.replace(/\n$/, "").split("\n");
    const firstHunk = rest.findIndex((line) => line.startsWith("@@"));
    const lines = rest.filter((line, at) => (firstHunk !== -1 && at > firstHunk) || !SAYS_NOTHING.test(line));
    const bothNames = first.slice("diff --git ".length);
    const renamed = lines.find((line) => line.startsWith("rename to "))?.slice("rename to ".length);
    const name = renamed ?? /^"?a\/(.*?)"? "?b\/\1"?$/.exec(bothNames)?.[1] ?? bothNames;
    return { name: withoutOctal(name), lines };
  });
}
