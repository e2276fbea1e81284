import { z } from "zod";
import { cancelOf, type TaskState } from "./state";
import { BUILT_IN_OWNER } from "./team";
import { Timestamp } from "./vocabulary";

// Which ended tasks wait for a person, and how far each person has read.

/** Whether people, and not only a parent agent, are to hear how the task ends. */
const reportsToPeople = (task: TaskState): boolean =>
  (task.ancestors.length === 0 || task.continuedByPersonAt !== null) && !task.archived && task.undoneBy === null;

/** Whether the task has failed, and nobody has retried, dismissed or archived it since. */
export const hasOpenFailure = (task: TaskState): boolean =>
  task.outcome === "failed" && !task.failureDismissed && reportsToPeople(task);

/** An ending that is unread for each person until they open the task. `knownTo` is the account that cancelled it. */
export const EndingToRead = z.object({ at: Timestamp, knownTo: z.string().nullable() });
export type EndingToRead = z.infer<typeof EndingToRead>;

export function endingToRead(task: TaskState): EndingToRead | null {
  if (!task.outcome || !reportsToPeople(task)) return null;
  const by = cancelOf(task)?.by;
  return { at: task.phaseSince, knownTo: by?.kind === "person" ? (by.id ?? BUILT_IN_OWNER.id) : null };
}

/** The kinds of ended task that the dashboard loads however old they are. */
export const Backlog = z.enum(["unread", "unmerged", "failed"]);
export type Backlog = z.infer<typeof Backlog>;

/** Of each kind, it loads this many of the latest. */
export const BACKLOG_PAGE = 100;

/** How far one person has read one task. Neither field ever goes back. */
export const ReadMark = z.strictObject({
  taskId: z.string().regex(/^[\w-]{1,128}$/, "is not a task's id"),
  /** The first step that they have not seen to its end. 0 if they have never opened the transcript. */
  step: z.int32().min(0),
  /** The time of the latest ending that they have seen. */
  endedAt: Timestamp.nullable(),
});
export type ReadMark = z.infer<typeof ReadMark>;

export const NewReadMarks = z.strictObject({
  marks: z.array(ReadMark).max(1000),
  /** Also marks as read all that had ended by this time, which a long backlog has not loaded. */
  allBefore: Timestamp.optional(),
});
export type NewReadMarks = z.infer<typeof NewReadMarks>;
