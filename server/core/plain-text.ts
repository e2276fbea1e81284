/* oxlint-disable no-control-regex */
const COLOURS = /\u001B\[[\d;]*m/g;
/** All but tabs and line breaks, and also those that reorder text. */
const CONTROLS = /[\0-\u0008\u000B-\u001F\u007F-\u009F\u202A-\u202E\u2066-\u2069]/g;

/**
 * Text that cannot drive a terminal or reorder a line. Colours are dropped. Any other escape is left visible and
 * harmless, since removing it whole could hide part of a command.
 */
export const plainText = (text: string): string =>
  text.replaceAll(COLOURS, "").replaceAll("\r\n", "\n").replaceAll(CONTROLS, "\uFFFD");

/** One line, which keeps every character: JSON itself leaves some controls unescaped. */
export const jsonLine = (value: unknown): string =>
  JSON.stringify(value).replaceAll(CONTROLS, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Spells out characters that are invisible, or that would reorder the text around them. */
export const withInvisiblesShown = (text: string): string =>
  text.replaceAll(/(?![\n\t ])(?!\r\n)[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu, (character) => {
    return `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  });

/** A path on one line, with nothing in it hidden. */
export const shownPath = (path: string): string =>
  withInvisiblesShown(path).replaceAll("\n", "⟨U+000A⟩").replaceAll("\t", "⟨U+0009⟩");
