import { LIMITS } from "@/server/core/limits";

/** Leaves room for characters of several bytes. */
const KEPT_CHARACTERS = LIMITS.resultBytesStored / 4;

const RECENT_CHARACTERS = 64_000;

/** Keeps the start and the end of any amount of output. */
export class WholeOutput {
  private start = "";
  private end = "";
  private dropped = 0;

  add(text: string): void {
    if (this.start.length < KEPT_CHARACTERS / 2) this.start += text;
    else this.end += text;
    if (this.end.length < KEPT_CHARACTERS) return;
    this.dropped += this.end.length - KEPT_CHARACTERS / 2;
    this.end = this.end.slice(-KEPT_CHARACTERS / 2);
  }

  get text(): string {
    return this.start + (this.dropped > 0 ? `\n[Cut here: ${this.dropped} characters left out.]\n` : "") + this.end;
  }
}

/** Keeps the end of any amount of output, for one reader who takes what is new. */
export class RecentOutput {
  text = "";
  private unread = 0;

  /** `skipped` characters came before this text, and are lost. */
  add(text: string, skipped = 0): void {
    this.text = ((skipped > 0 ? "" : this.text) + text).slice(-RECENT_CHARACTERS);
    this.unread += skipped + text.length;
  }

  takeUnread(): { text: string; skipped: number } {
    const text = this.text.slice(Math.max(0, this.text.length - this.unread));
    const skipped = this.unread - text.length;
    this.unread = 0;
    return { text, skipped };
  }
}
