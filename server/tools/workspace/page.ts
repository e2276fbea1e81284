import { byteLength } from "@/server/core/text";

/** Kept free for the last line, which says how to read on. */
const FOOTER_BYTES = 120;

/** The rows of a result, within the room that the model has for it. */
export class ResultPage {
  readonly rows: string[] = [];
  private free: number;

  constructor(resultBytes: number) {
    this.free = resultBytes - FOOTER_BYTES;
  }

  /** Adds a row if it fits. The first row is always taken, so that reading on always gets further. */
  add(row: string): boolean {
    const size = byteLength(row) + 1;
    if (size > this.free && this.rows.length > 0) return false;
    this.rows.push(row);
    this.free -= size;
    return true;
  }

  /** The start of a text that fits beside `reserved` other bytes. */
  fit(text: string, reserved: number): string {
    const room = Math.max(0, this.free - reserved - 1);
    if (text.length * 3 <= room) return text;
    return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(room)).read);
  }

  /** `cut` says what is left out, if anything is, and how to get it. */
  text(cut?: string | false): string {
    return [...this.rows, ...(cut ? [`[Cut here: ${cut}]`] : [])].join("\n");
  }
}
