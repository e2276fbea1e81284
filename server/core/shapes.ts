import { z } from "zod";
import * as v from "./vocabulary";

// The fields of the API's replies that are stable. Replies have others too, which may change.

const at = z.iso.datetime();

export const Task = z.looseObject({
  id: z.string(),
  parentId: z.string().nullable(),
  rootId: z.string(),
  agent: z.string(),
  name: z.string().nullable(),
  title: z.string().describe("The start of its prompt"),
  prompt: z.string(),
  model: z.string(),
  driver: v.DriverName,
  can: v.Abilities,
  account: z.string().describe("Whose run it is"),
  private: z.boolean(),
  status: v.TaskStatus,
  activity: z.looseObject({ text: z.string().describe("What it is doing, for people"), since: at }),
  step: z.int(),
  seq: z.int().describe("The number of its latest event"),
  result: z.string().nullable(),
  earlierResults: z.array(z.string()).describe("The replies that would have been the result had no message come"),
  error: z.string().nullable(),
  branch: z.string().nullable(),
  limits: v.Limits,
  usage: v.Usage.describe("Its own. The cost is null where the price is unknown"),
  createdAt: at,
  updatedAt: at,
});

export const TaskSummary = Task.omit({ prompt: true, result: true, earlierResults: true, error: true });

export const Message = z.looseObject({
  id: z.string(),
  taskId: z.string(),
  text: z.string(),
  when: v.Timing,
  status: v.MessageStatus,
  step: z.int().nullable(),
  reason: z.string().nullable(),
  author: v.Author,
  withdrawnBy: v.Author.nullable(),
  hurriedBy: v.Author.nullable().describe("Who changed its timing to now"),
  answerTo: z.string().nullable().describe("The question that it was withdrawn to answer"),
  at,
});

export const Question = z.looseObject({
  ...v.Asked.omit({ call: true }).shape,
  taskId: z.string(),
  status: v.QuestionStatus,
  answer: v.Answer.nullable(),
  answeredBy: v.Author.nullable(),
  at,
});

export const Event = z.looseObject({ seq: z.int(), type: z.string(), at });

export const Failure = z.object({
  error: z.object({ code: z.string(), message: z.string(), status: v.TaskStatus.optional() }),
});

export const ControlResult = z.object({
  taskId: z.string(),
  error: Failure.shape.error.optional().describe("Why the task goes on as it was"),
});

export const ControlledTask = Task.extend({
  results: z.array(ControlResult).describe("One for each live task that the request reached"),
});

export const listOf = <T extends z.ZodType>(item: T) =>
  z.object({ items: z.array(item), next: z.string().nullable().describe("The cursor of the next page") });

export const StreamFrame = z.discriminatedUnion("type", [
  z.object({ type: z.literal("events"), task: TaskSummary, events: z.array(Event) }),
  z.object({
    type: z.literal("draft"),
    taskId: z.string(),
    step: z.int(),
    attempt: z.int(),
    offset: z.int(),
    text: z.string().describe("Belongs at that offset of the reply that is streaming"),
  }),
  z.object({ type: z.literal("pulse"), since: at.describe("All before this has been sent. Reconnect with it") }),
]);
export type StreamFrame = z.infer<typeof StreamFrame>;
