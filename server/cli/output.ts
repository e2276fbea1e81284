import { TillerError } from "tiller-client";
import { jsonLine, plainText } from "@/server/core/plain-text";
import { errorText } from "@/server/core/refusal";

/** All output goes through here. */
export function write(stream: NodeJS.WriteStream, text: string): void {
  if (stream.listenerCount("error") === 0) stream.on("error", onWriteError);
  stream.write(plainText(text));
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

export function exitWith(error: unknown): never {
  const { code, status } = error instanceof TillerError ? error : { code: "failed", status: undefined };
  const message = errorText(error);
  const hint = code === "unauthenticated" ? " Set TILLER_TOKEN to a token from that server's Settings." : "";
  note(process.argv.includes("--json") ? jsonLine({ error: { code, message, status } }) : `tiller: ${message}${hint}`);
  process.exit(1);
}
