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

/** The kinds of call that change no file. */
const READING_KINDS = new Set(["read", "search", "think", "fetch"]);

const isNonEmptyObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && Object.keys(value).length > 0;

/** One tool call, put together from its updates. */
export class TrackedCall {
  /** The JSON of the call as it was last recorded. */
  private lastRecorded = "";
  /** The diff of an earlier update, kept because some agents replace the diff with the result. */
  private earlierDiff: string | undefined;
  private terminalChunks: Buffer[] = [];
  private terminalBytes = 0;
  /** Tiller has given it a result of its own, such as a denial. */
  hasOwnResult = false;
  wasAllowed = false;

  constructor(public fields: ToolCall) {}

  merge(update: ToolCall): void {
    const given = Object.entries(update).filter(([, value]) => value !== undefined && value !== null);
    const { diff } = this;
    this.fields = { ...this.fields, ...Object.fromEntries(given) };
    this.earlierDiff = diff;
  }

  addTerminalOutput(base64: string, replaces: boolean): void {
    if (replaces) {
      this.terminalChunks = [];
      this.terminalBytes = 0;
    }
    if (this.terminalBytes > LIMITS.resultBytesStored) return;
    const bytes = Buffer.from(base64, "base64");
    this.terminalChunks.push(bytes);
    this.terminalBytes += bytes.length;
  }

  get tool(): string {
    const { name, kind, title } = this.fields;
    return (name ?? (kind && kind !== "other" ? kind : title) ?? "").slice(0, 200) || "tool";
  }

  get mayWrite(): boolean {
    return !READING_KINDS.has(this.fields.kind ?? "");
  }

  get input(): Record<string, unknown> {
    const { rawInput, title } = this.fields;
    return isNonEmptyObject(rawInput) ? rawInput : { title };
  }

  get command(): string | undefined {
    const { command } = this.input;
    if (typeof command === "string") return command;
    return this.fields.kind === "execute" && command === undefined ? this.fields.title : undefined;
  }

  get diff(): string | undefined {
    const patches = (this.fields.content ?? []).flatMap(({ type, patch, path = "", oldText = "", newText = "" }) => {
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
    return OUTCOMES[this.fields.status ?? ""];
  }

  get tail(): string {
    return this.terminalChunks.length > 0
      ? Buffer.concat(this.terminalChunks.slice(-100)).subarray(-4000).toString()
      : this.text.slice(-4000);
  }

  get output(): string {
    const { rawOutput } = this.fields;
    const raw =
      typeof rawOutput === "string" ? rawOutput : isNonEmptyObject(rawOutput) ? JSON.stringify(rawOutput) : "";
    return Buffer.concat(this.terminalChunks).toString() || this.text || raw;
  }

  /** The call as an observation, if it has changed since it was last recorded. */
  takeChanges(): ObservationOf<"call">[] {
    const call = {
      type: "call",
      ref: this.fields.toolCallId,
      tool: this.tool,
      input: JSON.stringify(this.input),
      diff: this.diff,
    } as const;
    const now = JSON.stringify(call);
    if (now === this.lastRecorded || this.hasOwnResult) return [];
    this.lastRecorded = now;
    return [call];
  }

  private get text(): string {
    return (this.fields.content ?? []).flatMap(({ content }) => textIn(content) || []).join("\n");
  }
}
