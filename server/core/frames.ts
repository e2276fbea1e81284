import { z } from "zod";
import { ReadMark } from "./attention";
import { TaskEvent } from "./events";
import { Highlights } from "./highlights";
import { TaskSummary } from "./shapes";
import { Viewer } from "./team";
import { Timestamp } from "./vocabulary";

// What the server pushes: the frames of the public event stream, and those of the dashboard's socket.

export const StreamFrame = z.discriminatedUnion("type", [
  z.object({ type: z.literal("events"), task: TaskSummary, events: z.array(TaskEvent) }),
  z.object({
    type: z.literal("draft"),
    taskId: z.string(),
    step: z.int(),
    attempt: z.int(),
    offset: z.int(),
    text: z.string().describe("Belongs at that offset of the reply that is streaming"),
  }),
  z.object({ type: z.literal("pulse"), since: Timestamp.describe("All before this has been sent. Reconnect with it") }),
]);
export type StreamFrame = z.infer<typeof StreamFrame>;

/** Text that belongs at `offset` of a draft's text or reasoning. */
const Addition = z.object({ offset: z.int(), delta: z.string() });

/** More of the reply that is streaming. Applying the same patch twice changes nothing. */
const DraftPatch = z.object({ step: z.int(), attempt: z.int(), text: Addition, reasoning: Addition });
export type DraftPatch = z.infer<typeof DraftPatch>;

/** The end of what a running command has printed. Commands run in order, so a task has one at most. */
const LiveOutput = z.object({ step: z.int(), call: z.int(), tail: z.string() });
export type LiveOutput = z.infer<typeof LiveOutput>;

/** What a task's card shows besides its summary. */
const Glance = Highlights.omit({ subjects: true }).extend({
  /** The end of the reply that is streaming, or else of its latest reply. */
  words: z.string(),
  streaming: z.boolean(),
  /** What the one call that is running is about. */
  subject: z.string().nullable(),
});
export type Glance = z.infer<typeof Glance>;

/** A page follows the cards of at most this many tasks. */
export const MOST_GLANCES = 48;

/** The socket's frames from the server, by their names. */
export const SERVER_FRAMES = {
  /** Every task that changed in the last tick. Frames are numbered, and a page that misses one loads afresh. */
  tasks: z.object({
    number: z.int(),
    tasks: z.array(TaskSummary),
    /** When each task last streamed anything, by its id. Only one frame every few seconds has this. */
    lastStreamed: z.record(z.string(), Timestamp).optional(),
    /** Why the server cannot store anything, if it cannot. */
    outage: z.string().nullable(),
  }),
  /** What is new in one task that the page has asked to follow. */
  transcript: z.object({
    taskId: z.string(),
    events: z.array(TaskEvent),
    draft: DraftPatch.nullable(),
    output: LiveOutput.nullable(),
  }),
  /** The cards that have changed, by task id, among those that the page has asked for. */
  glances: z.object({ glances: z.record(z.string(), Glance) }),
  /** This person has read more, in this page or another. */
  read: z.object({ marks: z.array(ReadMark) }),
  /** Everyone who has that task on their screen. */
  viewers: z.object({ taskId: z.string(), people: z.array(Viewer) }),
  /** The people, the invitations or the tokens have changed. A page loads again those that it may see. */
  team: z.object({}),
};

type Frame<Name extends keyof typeof SERVER_FRAMES> = z.infer<(typeof SERVER_FRAMES)[Name]>;

export type TasksFrame = Frame<"tasks">;
export type TranscriptFrame = Frame<"transcript">;

export type ServerFrames = { [Name in keyof typeof SERVER_FRAMES]: (frame: Frame<Name>) => void };

/** A page starts and stops following a task's transcript, and names all the cards that it has on screen. */
export type ClientFrames = Record<"watch" | "unwatch", (taskId: string) => void> & {
  glance: (taskIds: string[]) => void;
};
