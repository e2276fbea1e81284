import { z } from "zod";
import { Attachment } from "./attachments";
import { FileView } from "./file-view";
import { PlanProgress } from "./highlights";
import { Moment } from "./moments";
import * as v from "./vocabulary";

// The fields of the events that tell of a rewind or a fork.

/** How a task stood when it was rewound. Undoing the rewind puts it back so. */
export const Standpoint = z.object({
  /** It had ended its turn, and so owed no step. */
  isIdle: z.boolean(),
  ending: z
    .discriminatedUnion("outcome", [
      z.object({ outcome: z.literal("cancelled"), by: v.Author, reason: z.string().nullable() }),
      z.object({ outcome: z.literal("failed"), reason: z.string() }),
    ])
    .nullable(),
  pausedBy: v.Author.nullable(),
  lastText: z.string(),
  lastReply: z.enum(["result", "empty"]).nullable(),
  earlierResults: z.array(z.string()),
});
export type Standpoint = z.infer<typeof Standpoint>;

/** A rewind that has been asked for. It is done once the task's calls have stopped and its files are restored. */
export const RewindOrder = z.object({
  id: z.string(),
  /** The history becomes what it was just after the event with this number. */
  keepsUpTo: z.int(),
  moment: Moment,
  files: z.boolean(),
  /** The ids of the messages and the answers that are not to be repeated to the model. */
  forget: z.array(z.string()),
  /** The children that were first started after the moment. */
  startedSince: z.array(z.string()),
  /** The tasks below that it has cancelled, and that may still be changing files. */
  waitsFor: z.array(z.string()),
  /** The host that has the checkpoints, if the task is not tied to one anyway. */
  host: z.string().optional(),
});
export type RewindOrder = z.infer<typeof RewindOrder>;

/** What the model had been told in the undone steps, and is told again. */
export const Retold = z.object({ messages: z.array(z.string()), answers: z.array(z.string()) });
export type Retold = z.infer<typeof Retold>;

/** The parts of a task's state that follow from its history, and so go back with that. */
export const RewoundState = z.object({
  lastText: z.string(),
  contextTokens: z.number(),
  plan: PlanProgress,
  agents: z.array(z.object({ name: z.string(), seq: z.int() })),
  notices: z.array(z.object({ seq: z.int(), childId: z.string(), questionId: z.string().nullable() })),
});
export type RewoundState = z.infer<typeof RewoundState>;

/** An attachment in a model's history. */
export const ShownAttachment = z.object({
  attachment: Attachment,
  /** The most characters of a text file that the model gets. */
  room: z.number().optional(),
  /** Why the model gets a note in place of an image. */
  leftOut: z.enum(["no_images", "bad_image", "too_many_images"]).optional(),
});
export type ShownAttachment = z.infer<typeof ShownAttachment>;

const shown = z.array(ShownAttachment).optional();

/** A text without attachments is stored as a plain string. */
const InheritedText = z.union([z.string(), z.object({ text: z.string(), shown })]);
export type InheritedText = z.infer<typeof InheritedText>;

const InheritedTurn = z.discriminatedUnion("role", [
  z.object({ role: z.literal("user"), texts: z.array(InheritedText), isSummary: z.boolean().optional() }),
  z.object({
    role: z.literal("assistant"),
    parts: z.array(v.ReplyPart),
    results: z.array(z.object({ outcome: v.CallOutcome, output: z.string(), shown })),
  }),
]);

/** The history that a fork begins with. It is a copy, so the fork outlasts its source. */
export const Inheritance = z.object({
  turns: z.array(InheritedTurn),
  /** The model whose reasoning the turns have. */
  model: z.string(),
  callsRenumbered: z.int(),
  /** The messages and answers in the turns, which a summary has to keep word for word. */
  said: z.array(InheritedText),
  /** The ids of the fork's own standing messages whose words the turns have already. */
  standing: z.array(z.string()).optional(),
  files: z.array(FileView),
  /** All that `turns` and `said` have. They are kept for as long as the fork is. */
  attachments: z.array(Attachment).optional(),
  /** What the source's model has to go on knowing after a summary. */
  lasting: z
    .object({
      foldersTold: z.array(z.string()),
      foldersUnread: z.array(z.string()),
      plan: v.Plan,
      approvals: v.Approvals,
      modeMayDiffer: z.boolean(),
    })
    .optional(),
});
export type Inheritance = z.infer<typeof Inheritance>;
