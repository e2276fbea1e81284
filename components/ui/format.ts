import stripAnsi from "strip-ansi";
import { dollars, marked } from "@/server/core/text";
import type { Spent } from "@/server/core/usage";

export function duration(seconds: number): string {
  if (seconds < 60) return `${Math.max(0, Math.floor(seconds))}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 86_400 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

/** To the second, as in 3m 36s. */
export const exactDuration = (seconds: number): string =>
  seconds < 60 || seconds >= 3600 ? duration(seconds) : `${duration(seconds)} ${duration(seconds % 60)}`;

/** How long ago something happened, as in 14m ago. It counts no seconds, which would look like a running clock. */
export const ago = (seconds: number): string => (seconds < 60 ? "just now" : `${duration(seconds)} ago`);

/** How long something took, as in 40ms, 2.5s or 3m 36s. */
export function timeTaken(seconds: number): string {
  if (seconds < 0.1) return `${Math.max(1, Math.round(seconds * 1000))}ms`;
  return seconds < 10 ? `${seconds.toFixed(1)}s` : exactDuration(seconds);
}

const timeFormat = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });
const compactFormat = new Intl.NumberFormat("en-US", { notation: "compact" });

export const clockTime = (at: string): string => timeFormat.format(new Date(at));

export const dateAndTime = (at: string): string => dateFormat.format(new Date(at));

export const compact = (number: number): string => compactFormat.format(number).replace("K", "k");

const bytesFormat = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

export const byteSize = (bytes: number): string =>
  `${bytesFormat.format(bytes).replace(/[A-Z]?$/, (unit) => ` ${unit.replace("K", "k").replace("B", "G")}`)}B`;

/** The cost in dollars, or the number of tokens if the model's price is unknown. */
export function spend({ costUsd, tokens, estimated }: Spent): string {
  if (costUsd === null && tokens === 0) return "–";
  return marked(costUsd === null ? `${compact(tokens)} tok` : dollars(costUsd), estimated);
}

/** Text from an agent or a tool, without terminal escapes. */
export const plain = (text: string): string => stripAnsi(text);

export { withInvisiblesShown } from "@/server/core/plain-text";
