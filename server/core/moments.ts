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
