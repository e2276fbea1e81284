import * as fc from "fast-check";
import { expect, test } from "vitest";
import { coalesce } from "./coalesce";

const data = (value: object) => `data: ${JSON.stringify(value)}\n\n`;
const chat = (delta: object, more = {}) => data({ id: "a", choices: [{ index: 0, delta }], ...more });

/** Each writes one text as an event. Those of one name append to the same place. */
const APPENDING: Record<string, (text: string, number: number) => string> = {
  content: (content, number) => chat({ content }, { obfuscation: "x".repeat(number % 5) }),
  reasoning: (reasoning_content) => chat({ reasoning_content }),
  firstCall: (text) => chat({ tool_calls: [{ index: 0, function: { arguments: text } }] }),
  secondCall: (text) => chat({ tool_calls: [{ index: 1, function: { arguments: text } }] }),
  anthropic: (text) => `event: content_block_delta\n${data({ index: 1, delta: { type: "text_delta", text } })}`,
  responses: (delta, number) =>
    data({ type: "response.output_text.delta", sequence_number: number, item_id: "m", delta }),
};

/** These look alike, and merging them would lose something. */
const WHOLE: Record<string, (text: string) => string> = {
  both: (content) => chat({ content, reasoning_content: "r" }),
  call: (text) => chat({ tool_calls: [{ index: 0, id: "c", function: { name: "f", arguments: text } }] }),
  choices: (content) => data({ choices: [{ delta: { content } }, { delta: { content: "b" } }] }),
  signature: (signature) => data({ delta: { type: "signature_delta", signature } }),
  crlf: (content) => chat({ content }).replaceAll("\n", "\r\n"),
};

const texts = fc.oneof(
  fc.string({ unit: "binary", maxLength: 6 }),
  fc.constantFrom('"delta":{"content":"', "\\", "\n\n", "\ud83d", ""),
);
const kinds = fc.constantFrom(...Object.keys(APPENDING), ...Object.keys(WHOLE));
const runs = fc.array(fc.tuple(kinds, fc.array(texts, { minLength: 1, maxLength: 5 })), { maxLength: 8 });

/** What a reader takes from a stream: its events, with each run of appended texts as one. */
function meaningOf(stream: string): string[] {
  const meaning: [shape: string, text: string][] = [];
  for (const event of stream.split(/(?<=\r?\n\r?\n)/).filter(Boolean)) {
    const found: string[] = [];
    const shape = JSON.stringify(JSON.parse(event.slice(event.indexOf("data: ") + 6)), (key, value: unknown) => {
      if (key === "obfuscation" || key === "sequence_number") return undefined;
      if (typeof value !== "string" || !/^(content|reasoning_content|arguments|text|delta)$/.test(key)) return value;
      return found.push(value) && "";
    });
    const appends = found.length === 1 && !shape.includes('"name"');
    const last = meaning.at(-1);
    if (appends && last?.[0] === shape) last[1] += found[0];
    else meaning.push([appends ? shape : event, found.join("")]);
  }
  return meaning.map((entry) => entry.join());
}

test("however a stream is cut up, it means the same afterwards", async () => {
  const property = fc.property(runs, fc.array(fc.nat(), { maxLength: 4 }), (given, cuts) => {
    const events = given.flatMap(([kind, each]) =>
      each.map((text, at) => (APPENDING[kind] ?? WHOLE[kind])?.(text, at)),
    );
    const bytes = Buffer.from(events.join(""));
    const edges = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).toSorted((a, b) => a - b), bytes.length];
    const written = Buffer.concat(edges.slice(1).map((end, at) => coalesce(bytes.subarray(edges[at], end))));
    expect(meaningOf(written.toString())).toEqual(meaningOf(bytes.toString()));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.for(Object.entries(APPENDING))("a run of %s deltas becomes one event", ([, write]) => {
  expect(coalesce(Buffer.from(["a", "é", '"'].map(write).join(""))).toString()).toBe(write('aé"', 0));
});
