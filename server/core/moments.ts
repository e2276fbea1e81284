import { z } from "zod";

// Places in a task's course.

/** Some steps in a row, with both ends. */
export const StepSpan = z.object({ from: z.int(), to: z.int() });
export type StepSpan = z.infer<typeof StepSpan>;

/** The moment that a rewind or a fork goes back to: before `step` changed any file, and at the time `at`. */
export const Moment = z.object({ step: z.int(), at: z.string() });
export type Moment = z.infer<typeof Moment>;

export const ForkedFrom = z.object({ taskId: z.string(), step: z.int() });
export type ForkedFrom = z.infer<typeof ForkedFrom>;

/** Such as "step 3", or "steps 3 to 5 and 8". */
export function stepsInWords(spans: StepSpan[]): string {
  const parts = spans.map(({ from, to }) => (from === to ? String(from) : `${from} to ${to}`));
  const isOne = spans.length === 1 && spans.every(({ from, to }) => from === to);
  return `${isOne ? "step" : "steps"} ${new Intl.ListFormat("en-GB").format(parts)}`;
}
