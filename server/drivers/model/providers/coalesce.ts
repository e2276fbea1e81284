// The AI SDK's packages spend far more CPU on each event of a stream than on its text. So consecutive events that
// differ only in the text that they append are merged into one. Any other event passes through untouched.

/** A JSON string's content. A quote inside one is escaped, so the keys around it cannot be matched within a string. */
const TEXT = String.raw`(?:[^"\\]|\\.)*`;

const DELTA = new RegExp(
  [
    // Chat completions and Anthropic: a delta that holds one text and nothing else.
    String.raw`"delta":\{(?:"role":"assistant",|"type":"(?:text|thinking|input_json)_delta",)?"(?:content|reasoning_content|reasoning|text|thinking|partial_json)":"(${TEXT})"\}`,
    // Chat completions: more of a call's arguments.
    String.raw`"delta":\{"tool_calls":\[\{"index":\d+,"function":\{"arguments":"(${TEXT})"\}\}\]\}`,
    // OpenAI's Responses.
    String.raw`"type":"response\.(?:output_text|reasoning_summary_text|function_call_arguments)\.delta",[^{}]*?"delta":"(${TEXT})"`,
  ].join("|"),
);

/** OpenAI numbers and pads its events, and nothing reads either. */
const NOISE = /"(?:sequence_number":\d+|obfuscation":"\w*")/g;

/** Longer events are not deltas, and are not worth searching. */
const LONGEST_EVENT = 4000;

/** An event that appends text, split around that text. `shape` caches what `shapeOf` returns. */
type DeltaEvent = { before: string; text: string; after: string; shape?: string };

function parseDelta(event: string): DeltaEvent | null {
  const match = event.length <= LONGEST_EVENT && DELTA.exec(event);
  // An event of several choices, or part of one, is left alone.
  if (!match || !/^(data|event):/.test(event)) return null;
  const text = match[1] ?? match[2] ?? match[3] ?? "";
  const end = match.index + match[0].lastIndexOf('"');
  const after = event.slice(end);
  return after.includes('"delta"') ? null : { before: event.slice(0, end - text.length), text, after };
}

const shapeOf = (event: DeltaEvent): string =>
  (event.shape ??= `${event.before}\0${event.after}`.replaceAll(NOISE, ""));

/**
 * Merges the deltas in any stretch of a stream of server-sent events, which may begin or end in the middle of a
 * character.
 */
export function coalesce(bytes: Buffer): Buffer {
  const events = bytes.toString("latin1").split("\n\n");
  if (events.length < 3) return bytes;
  const unfinished = events.pop();
  let written = "";
  let merged: DeltaEvent | null = null;
  const close = () => (merged ? `${merged.before}${merged.text}${merged.after}\n\n` : "");
  for (const event of events) {
    const next = parseDelta(event);
    if (
      merged &&
      next &&
      ((next.before === merged.before && next.after === merged.after) || shapeOf(next) === shapeOf(merged))
    ) {
      merged.text += next.text;
      continue;
    }
    written += close() + (next ? "" : `${event}\n\n`);
    merged = next;
  }
  return Buffer.from(written + close() + unfinished, "latin1");
}
