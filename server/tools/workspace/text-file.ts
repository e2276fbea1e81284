import { hash } from "node:crypto";
import type { Stats } from "node:fs";
import { stat } from "node:fs/promises";
import { MASK } from "@/server/config/mask";
import { ToolError } from "@/server/tools/tool-error";
import { isPlaceholder } from "./autorun";
import { withEndingsOf, withLineFeeds } from "./line-endings";

/** The largest file that is read into memory whole, as a change needs. */
export const EDITABLE_BYTES = 10 * 1024 * 1024;

const BOM = "\uFEFF";

/** A regular file's status, or null if there is no such file. `path` is its name as the agent wrote it. */
export async function statFile(real: string, path: string): Promise<Stats | null> {
  const stats = await stat(real).catch(() => null);
  if (stats?.isDirectory() && isPlaceholder(real)) return null;
  if (stats?.isDirectory()) throw new ToolError(`${path} is a folder. Use list_files.`);
  if (stats && !stats.isFile()) throw new ToolError(`${path} is not a regular file.`);
  return stats;
}

export function refuseBinary(bytes: Buffer, path: string): void {
  if (bytes.includes(0)) throw new ToolError(`${path} is not UTF-8 text: it is binary, or UTF-16.`);
}

/** A file's content in three forms: as it is stored, as plain text, and as a model is shown it. */
export class TextFile {
  readonly stored: string;
  /** With no BOM, and with a line feed for every line ending. */
  readonly text: string;
  /** `text` with its secrets masked. */
  readonly shown: string;
  private readonly pieces: { text: string; secret: boolean }[];

  constructor(
    readonly bytes: Buffer,
    secrets: string[],
  ) {
    this.stored = bytes.toString();
    this.text = withLineFeeds(this.stored.slice(this.bom.length));
    this.pieces = [{ text: this.text, secret: false }];
    for (const secret of secrets) {
      this.pieces = this.pieces.flatMap((piece) => (piece.secret ? piece : splitAt(secret, piece.text)));
    }
    this.shown = this.pieces.map(({ text, secret }) => (secret ? MASK : text)).join("");
  }

  /**
   * A digest of the content. It is of the masked text, so that a stored digest gives no way to test guesses at a
   * secret.
   */
  get version(): string {
    return hash("sha256", this.shown, "base64url").slice(0, 22);
  }

  /** The secrets that the file contains. */
  get masked(): string[] {
    return this.pieces.filter(({ secret }) => secret).map(({ text }) => text);
  }

  /** Converts ascending offsets in `shown` to offsets in `text`. Null if one is in the middle of a mask. */
  offsetsInText(offsets: number[]): number[] | null {
    const found: number[] = [];
    let inShown = 0;
    let inText = 0;
    for (const { text, secret } of this.pieces) {
      const end = inShown + (secret ? MASK : text).length;
      for (let next = offsets[found.length]; next !== undefined && next < end; next = offsets[found.length]) {
        if (secret && next > inShown) return null;
        found.push(inText + next - inShown);
      }
      inShown = end;
      inText += text.length;
    }
    return offsets.map((_, index) => found[index] ?? inText);
  }

  /**
   * Normalises the line endings of what a model wrote, as they are in `text`. If the file has no line break, and so no
   * endings of its own to restore, the model's are kept.
   */
  asText(written: string): string {
    return this.text.includes("\n") ? withLineFeeds(written) : written;
  }

  /** The bytes of this file with other text, in its own line endings and with its BOM. */
  bytesWith(text: string): Buffer {
    const bom = text.startsWith(BOM) ? "" : this.bom;
    return Buffer.from(bom + withEndingsOf(this.stored.slice(this.bom.length), text));
  }

  private get bom(): string {
    return this.stored.startsWith(BOM) ? BOM : "";
  }
}

const splitAt = (secret: string, whole: string) =>
  whole
    .split(secret)
    .flatMap((text, index) => [...(index > 0 ? [{ text: secret, secret: true }] : []), { text, secret: false }]);

/** The line and the column of an offset, both counted from 1. */
export function positionIn(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split("\n");
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

export const lineCount = (text: string): number => (text ? text.replace(/\n$/, "").split("\n").length : 0);
