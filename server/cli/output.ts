import { TillerError } from "tiller-client";
import { jsonLine, plainText, shownPath } from "@/server/core/plain-text";
import { errorText } from "@/server/core/refusal";

/** All output goes through here, but for a patch. */
export const write = (stream: NodeJS.WriteStream, text: string): void => writeExactly(stream, plainText(text));

/** For text that is not going to a terminal, or that has been made harmless there. */
export function writeExactly(stream: NodeJS.WriteStream, text: string): void {
  if (stream.listenerCount("error") === 0) stream.on("error", onWriteError);
  stream.write(text);
}

function onWriteError(error: NodeJS.ErrnoException): void {
  process.exit(error.code === "EPIPE" ? 0 : 1);
}

export const print = (text: string): void => write(process.stdout, `${text}\n`);

export const note = (text: string): void => write(process.stderr, `${text}\n`);

export type Format = { json?: true };

export const show = ({ json }: Format, value: unknown, text: string): void => print(json ? jsonLine(value) : text);

/** Indents every line, so that an agent's text cannot pass for the command's own output. */
export const indented = (text: string, margin = "    "): string =>
  margin + text.trimEnd().replaceAll("\n", `\n${margin}`);

/** Indented, and one to a line. A line break in an item is spelled out, as any invisible character is. */
export const listed = (items: string[]): string => indented(items.map(shownPath).join("\n"));

export function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

/** `advice` is for a person, and is left out of JSON. */
export function exitWith(error: unknown, advice?: string): never {
  const { code, status, paths }: Partial<TillerError> = error instanceof TillerError ? error : { code: "failed" };
  const message = errorText(error);
  const hint = code === "unauthenticated" ? " Set TILLER_TOKEN to a token from that server's Settings." : "";
  const lines = [`tiller: ${message}${hint}`, paths && listed(paths), advice].filter(Boolean);
  note(process.argv.includes("--json") ? jsonLine({ error: { code, message, status, paths } }) : lines.join("\n"));
  process.exit(1);
}
