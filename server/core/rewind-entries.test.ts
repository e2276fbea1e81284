import { expect, test } from "vitest";
import type { Entry } from "./entries";
import { stepsInWords } from "./moments";
import { withFolds } from "./rewind-entries";

const step = (number: number) => ({ key: `step ${number}`, kind: "step", step: number });
const readIn = (number: number) => ({
  key: `read in ${number}`,
  kind: "message",
  message: { status: "delivered", step: number },
});
const rewindTo = (number: number | null) => ({ key: `to ${number}`, kind: "rewind", event: { step: number } });
const ending = { key: "ending", kind: "note" };

const keysOf = (entries: object[], from: number, to: number) =>
  withFolds(entries as Entry[], [{ from, to }]).map((row) =>
    row.kind === "fold" ? row.entries.map(({ key }) => key) : row.key,
  );

test("a fold has all of its steps, but for the messages in the request that is sent again", () => {
  const rewound = [step(1), step(2), readIn(2), step(3), readIn(3), ending, rewindTo(2), step(4), readIn(4)];
  expect(keysOf(rewound, 2, 3)).toEqual([
    "step 1",
    "read in 2",
    ["step 2", "step 3", "read in 3", "ending"],
    "to 2",
    "step 4",
    "read in 4",
  ]);
  expect(keysOf([...rewound, rewindTo(null), ending], 4, 4).slice(-4)).toEqual([
    "to 2",
    ["step 4", "read in 4"],
    "to null",
    "ending",
  ]);
});

test("steps are named as a person would", () => {
  const one = { from: 8, to: 8 };
  expect([stepsInWords([one]), stepsInWords([{ from: 3, to: 5 }, one])]).toEqual(["step 8", "steps 3 to 5 and 8"]);
});
