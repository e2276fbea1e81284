const LONGEST_SECONDS = 3600;

const UNIT_SECONDS: Record<string, number> = {
  ms: 0.001,
  mil: 0.001,
  s: 1,
  sec: 1,
  m: 60,
  min: 60,
  h: 3600,
  hou: 3600,
};

const AMOUNT = String.raw`(\d+(?:\.\d+)?) ?(ms|milliseconds?|seconds?|minutes?|hours?|s|m|h)(?![a-z])`;

/** Gemini's `"retryDelay": "36s"`, and sentences such as "Please try again in 1m2.5s" or "retry after 20 seconds". */
const STATED_DELAY = new RegExp(
  String.raw`(?:retryDelay\\?": ?\\?"|(?:try again|retry) (?:in|after) )((?:${AMOUNT} ?)+)`,
  "i",
);

/** How many seconds a provider asks us to wait, in a refusal's headers or else its text. */
export function retryAfterOf(headers: Record<string, string>, text: string): number | null {
  const stated = [Number(headers["retry-after-ms"]) / 1000, inHeader(headers["retry-after"]), inText(text)];
  const seconds = stated.find((each) => !Number.isNaN(each));
  return seconds === undefined ? null : Math.min(Math.max(seconds, 0), LONGEST_SECONDS);
}

function inHeader(header: string | undefined): number {
  if (!header) return NaN;
  return Number.isNaN(Number(header)) ? (Date.parse(header) - Date.now()) / 1000 : Number(header);
}

function inText(text: string): number {
  const delay = STATED_DELAY.exec(text)?.[1]?.toLowerCase();
  if (!delay) return NaN;
  return delay
    .matchAll(new RegExp(AMOUNT, "g"))
    .reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_SECONDS[unit.slice(0, 3)] ?? 1), 0);
}
