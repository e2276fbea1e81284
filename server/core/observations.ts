import { z } from "zod";
import * as v from "./vocabulary";

const observation = <T extends string, S extends z.ZodRawShape>(type: T, shape: S) =>
  z.strictObject({ type: z.literal(type), ...shape });

/** The agent's own id for a call. It has to be unique only among the calls that are open. */
const ref = z.string().min(1).max(500);
const ids = z.array(z.string().max(128)).max(1000);

const spent = { usage: v.Usage, context: v.ContextSize.optional(), spentAt: v.Timestamp.optional() };

/** What an agent with a loop of its own is seen to do. A step begins by itself wherever one is needed. */
export const Observation = z.discriminatedUnion("type", [
  /** A model request begins. `read` names the messages that are known to be in it for the first time. */
  observation("step", { read: ids.optional() }),
  /** The model's reply is whole, which delivers the messages that it has read. Its calls follow. */
  observation("reply", { text: z.string(), reasoning: z.string().optional() }),
  /** The step was cut short, with this much of its reply. */
  observation("cutOff", { text: z.string() }),
  /** A call begins, or more is known of an open one. `input` is JSON text. */
  observation("call", { ref, tool: z.string().min(1).max(200), input: z.string(), diff: z.string().optional() }),
  observation("result", {
    ref,
    outcome: v.CallOutcome,
    output: z.string(),
    seconds: z
      .number()
      .min(0)
      .optional()
      .describe("How long the call took, if it is reported only now that it has ended"),
  }),
  /** The question of that call was answered outside Tiller, by the agent that is named. */
  observation("answered", { ref, text: z.string(), by: z.string().min(1).max(200) }),
  /** Spent since the last report. */
  observation("usage", spent),
  /** Usage that is read from the agent's own log, where another task may have read it under the same `usageId`. */
  observation("loggedUsage", { ...spent, usageId: z.string().optional(), isCounted: z.boolean().optional() }),
  observation("plan", { entries: v.Plan }),
  observation("progress", { text: z.string().max(4000) }),
  /** The agent was told something that did not come through Tiller. */
  observation("input", { text: z.string() }),
  /** Messages were handed over, and no evidence of them will come. */
  observation("unconfirmed", { ids, reason: z.string().max(1000) }),
  observation("undelivered", { ids, reason: z.string().max(1000) }),
  /** The turn is over, and the agent waits to be told more. */
  observation("rest", {}),
  /** The turn is over. The task completes once it has no mail and no live child. */
  observation("end", { checked: v.Checked.optional() }),
  /** The agent has stopped, as it was asked to or by itself. The task ends as cancelled. */
  observation("stopped", { reason: z.string().max(1000).optional() }),
  /** What is now known of the agent. `session` is the driver's own bookmark. */
  observation("link", v.Link.shape),
]);
export type Observation = z.infer<typeof Observation>;

export type ObservationOf<T extends Observation["type"]> = Extract<Observation, { type: T }>;
