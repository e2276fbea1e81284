import * as fc from "fast-check";
import { expect, test } from "vitest";
import { numbered, opened, steps, stretchOf, wholeLog } from "@/test/support/logs";
import { extended, firstSeq, joined, lastSeq, logOf, trimmed, withLatest } from "./log";

const EVENTS = steps(10);

const part = (from: number, to: number) => logOf("t", stretchOf(EVENTS, from, to));

const frame = (...seqs: number[]) => seqs.flatMap((seq) => EVENTS[seq - 1] ?? []);

test("events join a log in any order and with repeats, and bring its receipts up to date", () => {
  const before = part(1, 2);
  expect(extended(before, frame(4, 2, 3, 3, 1))).toEqual(part(1, 4));
  expect(before, "the log that React has is not changed").toEqual(part(1, 2));
});

test("events beyond a gap are left out", () => {
  expect(extended(part(1, 2), frame(3, 5, 6))).toEqual(part(1, 3));
});

test("a frame with nothing new gives the same object, so that nothing is drawn again", () => {
  const log = part(1, 4);
  expect(extended(log, frame(3, 4, 6))).toBe(log);
});

test("a fetch that is older than the page takes back no event and no receipt", () => {
  expect(withLatest(part(1, 8), part(1, 6))).toEqual(part(1, 8));
});

test("a fetch that meets the page extends it, and one beyond a gap replaces it", () => {
  expect(withLatest(part(1, 8), part(9, 12))).toEqual(part(1, 12));
  expect(withLatest(part(1, 8), part(10, 12))).toEqual(part(10, 12));
  expect(withLatest(undefined, part(10, 12))).toEqual(part(10, 12));
});

test("two parts join if they touch or overlap, with the later one's receipts", () => {
  expect(joined(part(1, 6), part(7, 12))).toEqual(part(1, 12));
  expect(joined(part(1, 6), part(3, 12))).toEqual(part(1, 12));
  expect(joined(part(1, 6), part(8, 12))).toBeNull();
});

test("a long log forgets its oldest steps, and never a part of one", () => {
  const short = wholeLog(steps(100));
  expect(trimmed(short)).toBe(short);
  const long = trimmed(wholeLog(steps(101)));
  expect([long.events[0]?.type, firstSeq(long), lastSeq(long)]).toEqual(["step.opened", 206, 404]);
  const oneStep = wholeLog(numbered(Array.from({ length: 500 }, (_, index) => opened(1, { attempt: index + 1 }))));
  expect(trimmed(oneStep)).toBe(oneStep);
});

test("through any frames and fetches, a log has no gap, never goes back, and has the receipts of its last event", async () => {
  const seq = fc.integer({ min: 1, max: EVENTS.length });
  const arrival = fc.oneof(
    fc.record({ seqs: fc.array(seq, { maxLength: 20 }) }),
    fc.record({ to: seq, length: fc.nat(12) }),
  );
  await fc.assert(
    fc.property(fc.array(arrival), (arrivals) => {
      let log = part(1, 1);
      for (const each of arrivals) {
        const next =
          "seqs" in each
            ? extended(log, frame(...each.seqs))
            : withLatest(log, part(Math.max(1, each.to - each.length), each.to));
        expect(lastSeq(next)).toBeGreaterThanOrEqual(Math.max(lastSeq(log), "to" in each ? each.to : 0));
        expect(next).toEqual(part(firstSeq(next), lastSeq(next)));
        log = next;
      }
    }),
    { seed: 1 },
  );
});
