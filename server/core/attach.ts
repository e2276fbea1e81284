import { z } from "zod";
import { Id, Private, Text } from "./inputs";
import { Observation } from "./observations";
import { Author } from "./vocabulary";

// The attach protocol. `docs/attach-protocol.md` describes it.

const stream = Id.describe("New each time that the agent's process starts. It shuts out the one before");

export const Registration = z.strictObject({
  id: Id,
  stream,
  agent: z.string().trim().min(1).max(200),
  prompt: Text,
  name: z.string().trim().min(1).max(200).optional(),
  model: z.string().max(200).optional(),
  private: Private,
  parentId: Id.optional(),
  parentCall: z.string().max(500).optional().describe("The ref of the parent's open call that started it"),
});
export type Registration = z.infer<typeof Registration>;

/** The observations that only Tiller's own drivers may record. An attached agent may report all the others. */
const FOR_DRIVERS = ["end", "link", "loggedUsage", "rest"] as const;
type Reportable = Exclude<
  (typeof Observation.options)[number],
  { shape: { type: { value: (typeof FOR_DRIVERS)[number] } } }
>;

export const Report = z.discriminatedUnion("type", [
  z.strictObject({ type: z.enum(["text", "reasoning"]), delta: z.string() }),
  z.strictObject({ type: z.literal("done"), result: z.string().optional() }),
  z.strictObject({ type: z.literal("failed"), error: z.string().max(10_000) }),
  ...(Observation.options.filter(
    ({ shape }) => !FOR_DRIVERS.some((type) => type === shape.type.value),
  ) as Reportable[]),
]);
export type Report = z.infer<typeof Report>;

export const Batch = z.strictObject({
  stream,
  number: z.int().min(1).describe("Higher than the last one's. A batch that is sent again is stored once"),
  reports: z.array(Report).max(1000).default([]),
  next: z.enum(["step", "finish"]).optional().describe("What the agent is about to do. Either gives its messages"),
  result: z.string().optional().describe("With finish. By default, the text of the last reply"),
});
export type Batch = z.infer<typeof Batch>;

const wait = z.coerce.number().min(0).max(60).default(0);

const lastKnown = z.stringbool().default(false).describe("As the agent last heard");

export const WatchQuery = z.object({ wait, paused: lastKnown, cancelled: lastKnown });
export type WatchQuery = z.infer<typeof WatchQuery>;

export const NewQuestion = z.strictObject({
  id: Id,
  text: Text,
  choices: z.array(z.string().trim().min(1).max(500)).max(10).optional(),
  ref: z.string().min(1).max(500).optional().describe("The open call that asks, if it has been reported"),
});
export type NewQuestion = z.infer<typeof NewQuestion>;

export const Standing = z.object({
  paused: z.boolean(),
  cancelled: z.object({ by: Author, reason: z.string().nullable() }).nullable(),
  finished: z.boolean().describe("It takes no more messages, so the agent may go"),
});
export type Standing = z.infer<typeof Standing>;

export const Mail = Standing.extend({
  messages: z.array(
    z.object({
      id: z.string(),
      author: Author,
      text: z.string(),
      content: z.string().describe("For the model: the text behind a line that names its sender"),
    }),
  ),
});
export type Mail = z.infer<typeof Mail>;
