import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { z } from "zod";
import type { Conversation } from "./conversation";
import { parse, textIn } from "./files";
import { underLock } from "./flock";

const TillerRecord = z.object({ tiller_id: z.string() });

const idOf = (line: string): string | undefined => parse(TillerRecord, line)?.tiller_id;

/** Python ends a line at U+2028 and others too, so a record is written in ASCII. */
const ascii = (json: string): string =>
  json.replaceAll(/[\u007f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * A file of JSON lines that gptme consumes: its prompt queue, or its control file. Tiller's own records carry an id,
 * which gptme ignores. While another process has the file's lock, a method does nothing, and returns false or
 * undefined.
 */
export class QueueFile {
  private readonly file: string;
  private readonly lock: string;

  constructor(conversation: Conversation, name: "prompt-queue" | "control") {
    this.file = conversation.file(`${name}.jsonl`);
    this.lock = conversation.file(`.${name}.lock`);
  }

  ids(): string[] | undefined {
    return underLock(this.lock, () => this.lines().flatMap((line) => idOf(line) ?? []))?.value;
  }

  add(records: { tiller_id: string; [key: string]: unknown }[]): boolean {
    const queued_at = new Date().toISOString();
    const text = records.map((record) => `${ascii(JSON.stringify({ ...record, queued_at }))}\n`).join("");
    // A writer that was killed may have left its line open.
    return !text || !!underLock(this.lock, () => appendFileSync(this.file, (this.lines().at(-1) ? "\n" : "") + text));
  }

  /** Removes Tiller's records, and leaves everyone else's. */
  removeOwn(): boolean {
    if (!this.lines().some(idOf)) return true;
    return !!underLock(this.lock, () => {
      const rest = this.lines().filter((line) => !idOf(line));
      if (rest.some(Boolean)) writeFileSync(this.file, rest.join("\n"));
      else rmSync(this.file, { force: true });
    });
  }

  private lines(): string[] {
    return textIn(this.file).split("\n");
  }
}
