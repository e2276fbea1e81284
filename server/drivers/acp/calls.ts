import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { LIMITS } from "@/server/core/limits";
import type { ObservationOf } from "@/server/core/observations";
import { textIn, type ToolCall } from "./wire";

const DIFF_TIMEOUT_MS = 200;

const OUTCOMES: Record<string, "ok" | "error" | "stopped" | undefined> = {
  completed: "ok",
  failed: "error",
  cancelled: "stopped",
};

const isFilled = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && Object.keys(value).length > 0;

/** One tool call, put together from its updates. */
export class Call {
  /** What the log last got of it. */
  private told = "";
  /** Some agents put the result in the place of the diff. */
  private earlierDiff: string | undefined;
  private printed: Buffer[] = [];
  private printedBytes = 0;
  /** Tiller has given it a result of its own, such as a denial. */
  settled = false;

  constructor(public known: ToolCall) {}

  merge(update: ToolCall): void {
    const given = Object.entries(update).filter(([, value]) => value !== undefined && value !== null);
    const { diff } = this;
    this.known = { ...this.known, ...Object.fromEntries(given) };
    this.earlierDiff = diff;
  }

  print(base64: string, replaces: boolean): void {
    if (replaces) {
      this.printed = [];
      this.printedBytes = 0;
    }
    if (this.printedBytes > LIMITS.resultBytesStored) return;
    const bytes = Buffer.from(base64, "base64");
    this.printed.push(bytes);
    this.printedBytes += bytes.length;
  }

  get tool(): string {
    const { name, kind, title } = this.known;
    return (name ?? (kind && kind !== "other" ? kind : title) ?? "").slice(0, 200) || "tool";
  }

  get input(): Record<string, unknown> {
    const { rawInput, title } = this.known;
    return isFilled(rawInput) ? rawInput : { title };
  }

  get command(): string | undefined {
    const { command } = this.input;
    if (typeof command === "string") return command;
    return this.known.kind === "execute" && command === undefined ? this.known.title : undefined;
  }

  get diff(): string | undefined {
    const patches = (this.known.content ?? []).flatMap(({ type, patch, path = "", oldText = "", newText = "" }) => {
      if (type !== "diff") return [];
      if (patch) return patch.text.slice(Math.max(0, patch.text.search(/^--- /m)));
      const options = { headerOptions: FILE_HEADERS_ONLY, timeout: DIFF_TIMEOUT_MS };
      const whole = `--- ${path}\n+++ ${path}\n${newText.replaceAll(/^/gm, "+")}`;
      return createTwoFilesPatch(path, path, oldText, newText, undefined, undefined, options) ?? whole;
    });
    // The screen leaves out a diff's first two lines, so each of several files is named again.
    const named = patches.length > 1 ? ["--- \n+++ \n", ...patches] : patches;
    return named.join("") || this.earlierDiff;
  }

  get outcome(): "ok" | "error" | "stopped" | undefined {
    return OUTCOMES[this.known.status ?? ""];
  }

  get tail(): string {
    return this.printed.length > 0
      ? Buffer.concat(this.printed.slice(-100)).subarray(-4000).toString()
      : this.text.slice(-4000);
  }

  get output(): string {
    const { rawOutput } = this.known;
    const raw = typeof rawOutput === "string" ? rawOutput : isFilled(rawOutput) ? JSON.stringify(rawOutput) : "";
    return Buffer.concat(this.printed).toString() || this.text || raw;
  }

  /** The call as it now stands, if that is news. */
  news(): ObservationOf<"call">[] {
    const call = {
      type: "call",
      ref: this.known.toolCallId,
      tool: this.tool,
      input: JSON.stringify(this.input),
      diff: this.diff,
    } as const;
    const now = JSON.stringify(call);
    if (now === this.told || this.settled) return [];
    this.told = now;
    return [call];
  }

  private get text(): string {
    return (this.known.content ?? []).flatMap(({ content }) => textIn(content) || []).join("\n");
  }
}
