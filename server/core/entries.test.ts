import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { numbered, opened, OWNER, queued, replied, second, steps, USAGE, wholeLog } from "@/test/support/logs";
import { entriesOf, type Entry } from "./entries";
import type { NewEvent } from "./events";
import type { Author } from "./vocabulary";

const who = ({ name }: Author) => name;

const entries = (...facts: NewEvent[]): Entry[] => entriesOf(wholeLog(numbered(facts)), who);

const ofKind = <Kind extends Entry["kind"]>(kind: Kind, list: Entry[]) =>
  list.filter((entry): entry is Extract<Entry, { kind: Kind }> => entry.kind === kind);

function lineOf(entry: Entry): string {
  if (entry.kind === "step") return `step ${entry.step}${entry.writing ? " (writing)" : ""}`;
  if (entry.kind === "reply") return `reply: ${entry.streaming ? "(streaming)" : entry.text}`;
  if (entry.kind === "message") return `message ${entry.message.text}: ${entry.message.status}`;
  if (entry.kind === "call") return `call ${entry.part.tool}: ${entry.result?.output ?? "(open)"}`;
  if (entry.kind === "note") return `${entry.tone}: ${entry.text}`;
  return entry.kind === "child" ? `child ${entry.id}` : entry.event.type;
}

const transcript = (...facts: NewEvent[]): string[] => entries(...facts).map(lineOf);

const finished = (step: number, call: number, output: string): NewEvent => ({
  type: "call.finished",
  step,
  call,
  outcome: "ok",
  output,
});

describe("messages", () => {
  test("one stands where the model read it, and not where it was sent", () => {
    const sentDuringStep1 = [opened(1), queued("a"), queued("b"), replied(1, "One.")];
    expect(transcript(...sentDuringStep1)).toEqual(["step 1", "reply: One."]);
    expect(transcript(...sentDuringStep1, opened(2, { messageIds: ["a"] }))).toEqual([
      "step 1",
      "reply: One.",
      "step 2 (writing)",
      "message a: sent",
      "reply: (streaming)",
    ]);
  });

  test("one that no request carried stands where its receipt became final", () => {
    expect(
      transcript(
        ...["a", "b", "c"].map(queued),
        { type: "message.unconfirmed", ids: ["c"], reason: "No word." },
        { type: "message.withdrawn", id: "b" },
        { type: "message.undelivered", ids: ["a"], reason: "Ended." },
      ),
    ).toEqual(["message c: unconfirmed", "message b: withdrawn", "message a: undelivered"]);
  });

  test("one that was in a request and then went undelivered shows once", () => {
    const list = entries(queued("a"), opened(1, { messageIds: ["a"] }), {
      type: "message.undelivered",
      ids: ["a"],
      reason: "Ended.",
    });
    expect(ofKind("message", list).map(lineOf)).toEqual(["message a: undelivered"]);
  });
});

describe("replies", () => {
  test("a reply has its text and its reasoning apart, and its step has the usage", () => {
    const parts = [
      { type: "reasoning", text: "Think." },
      { type: "text", text: "Say." },
    ] as const;
    expect(
      entries(opened(1), { type: "reply.recorded", step: 1, parts: [...parts], usage: USAGE, ordered: [] }),
    ).toMatchObject([{ usage: USAGE }, { text: "Say.", reasoning: "Think.", streaming: false }]);
  });

  test("a repeated request stays in its step, after a note of the wait", () => {
    const failed: NewEvent = {
      type: "request.failed",
      step: 1,
      error: "It gave 500.",
      retryAt: second(6),
      busy: false,
    };
    const list = entries(opened(1), failed, opened(1, { attempt: 2 }));
    expect(list.map(lineOf)).toEqual([
      "step 1 (writing)",
      "reply: ",
      "failure: It gave 500. Retrying after 4s.",
      "reply: (streaming)",
    ]);
    expect(ofKind("reply", list).map(({ attempt }) => attempt)).toEqual([1, 2]);
  });

  test("an interrupted reply keeps what had arrived", () => {
    expect(transcript(opened(1), { type: "reply.interrupted", step: 1, text: "Half" })).toEqual([
      "step 1",
      "reply: Half",
      "plain: The reply was interrupted here",
    ]);
  });

  test.each<NewEvent>([
    { type: "task.released" },
    { type: "task.recovered" },
    { type: "task.cancelled" },
    { type: "task.failed", error: "No." },
    { type: "turn.ended", rests: false },
  ])("nothing streams after $type", (fact) => {
    expect(transcript(opened(1), fact).slice(0, 2)).toEqual(["step 1", "reply: "]);
  });

  test("only the latest of an external agent's open steps streams", () => {
    expect(ofKind("reply", entries(opened(1), opened(2))).map(({ streaming }) => streaming)).toEqual([false, true]);
  });

  test("a superseded result is marked until it is restored, and an empty reply never is", () => {
    const marks = (...facts: NewEvent[]) =>
      ofKind("reply", entries(...facts)).map(({ earlierResult }) => !!earlierResult);
    const superseded: NewEvent = { type: "result.superseded" };
    // An external agent's next step is already open when its result is superseded.
    const facts = [
      opened(1),
      replied(1, "First."),
      superseded,
      opened(2),
      replied(2, "Second."),
      opened(3),
      superseded,
    ];
    expect(marks(...facts)).toEqual([true, true, false]);
    expect(marks(...facts, replied(3, ""), { type: "result.restored" })).toEqual([true, false, false]);
  });

  test("a summary comes before the reply that it made room for", () => {
    const compacted: NewEvent = { type: "history.compacted", summary: "So far.", usage: USAGE, keepsUnread: false };
    expect(transcript(opened(1), compacted, replied(1, "On."))).toEqual(["step 1", "history.compacted", "reply: On."]);
  });
});

describe("calls", () => {
  test("each result is with its own call, in whatever order they finish, and though ids are reused", () => {
    const first = [opened(1), replied(1, "", "slow", "quick"), finished(1, 1, "Quick."), finished(1, 0, "Slow.")];
    const list = entries(...first, opened(2), replied(2, "", "next", "last"), finished(2, 0, "Next."));
    expect(ofKind("call", list).map(lineOf)).toEqual([
      "call slow: Slow.",
      "call quick: Quick.",
      "call next: Next.",
      "call last: (open)",
    ]);
  });

  test("a call carries its question as it is now, and its time counts from when it really began", () => {
    const question = { id: "q", kind: "approval", to: "people", text: "May it?", call: 1 } as const;
    const list = entries(
      opened(1),
      replied(1, "", "read", "deploy"),
      { type: "question.opened", question },
      { type: "question.answered", id: "q", answer: { decision: "allow" }, by: OWNER },
      { type: "call.started", step: 1, call: 1 },
    );
    expect(ofKind("call", list).map((call) => [call.question?.status, call.since])).toEqual([
      [undefined, second(2)],
      ["answered", second(5)],
    ]);
  });

  test("a later report of an external agent's call fills in the same entry", () => {
    const observed = { type: "call.observed", step: 1, call: 0, ref: "r", tool: "edit", input: "{}" } as const;
    const list = entries(opened(1), observed, { ...observed, input: '{"path":"a"}', diff: "+a" });
    expect(ofKind("call", list)).toMatchObject([{ part: { input: '{"path":"a"}' }, diff: "+a" }]);
  });

  test("progress is a note only where no call shows it", () => {
    const progress: NewEvent = { type: "progress.reported", text: "Halfway." };
    expect(transcript(opened(1), progress)).toContain("plain: Halfway.");
    expect(ofKind("note", entries(opened(1), replied(1, "", "report_progress"), progress))).toEqual([]);
  });
});

describe("subagents", () => {
  test("they belong to the call that started them, and otherwise stand alone", () => {
    const started = (childId: string, call: number | null): NewEvent => ({ type: "child.started", childId, call });
    const list = entries(opened(1), replied(1, "", "task"), started("a", 0), started("b", 0), started("c", null));
    expect(list.slice(2)).toMatchObject([
      { kind: "call", children: "a b" },
      { kind: "child", id: "c" },
    ]);
  });

  test("a subagent's outcome shows in the step that tells the model, before that step's messages", () => {
    const facts: NewEvent[] = [queued("a"), { type: "child.finished", childId: "c", notice: "It is done." }];
    expect(transcript(...facts)).toEqual([]);
    expect(transcript(...facts, opened(1, { notices: [2], messageIds: ["a"] })).slice(1, 3)).toEqual([
      "child.finished",
      "message a: sent",
    ]);
  });
});

test.each<[NewEvent, string]>([
  [{ type: "task.completed" }, "done: Finished"],
  [{ type: "task.failed", error: "No credit." }, "failure: Failed. No credit."],
  [{ type: "cancel.requested", by: OWNER, reason: "Enough." }, "plain: Owner stopped it: Enough."],
  [{ type: "cancel.requested", by: OWNER, reason: null }, "plain: Owner stopped it"],
  [{ type: "task.continued", by: OWNER, retry: true }, "plain: Owner retried it"],
  [{ type: "task.continued", by: OWNER, retry: false }, "plain: Owner continued it"],
  [{ type: "task.renamed", by: OWNER, name: null }, "plain: Owner removed its name"],
  [{ type: "agent.linked", lost: true }, "plain: Lost contact with its process"],
  [
    { type: "question.answered", id: "q", answer: { limits: { maxSteps: 9 } }, by: OWNER },
    "plain: Owner raised the limit",
  ],
])("a note says what happened: %j", (fact, line) => {
  expect(transcript(fact)).toEqual([line]);
});

test("a task that is failing is not said to have been stopped", () => {
  expect(transcript({ type: "failure.detected", error: "No credit." }).join()).not.toMatch(/stopped|cancel/i);
});

test("the entries of any part of a log have the keys that they have in the whole, so that no row is drawn again", async () => {
  const log = wholeLog(steps(6));
  const keysOf = (from: number, to: number) =>
    entriesOf({ ...log, events: log.events.slice(from, to) }, who).map(({ key }) => key);
  const all = keysOf(0, 24);
  expect(new Set(all).size).toBe(18);
  await fc.assert(
    fc.property(fc.nat(24), fc.nat(24), (from, length) => {
      const keys = keysOf(from, from + length);
      expect(all.filter((key) => keys.includes(key))).toEqual(keys);
    }),
    { seed: 1 },
  );
});
