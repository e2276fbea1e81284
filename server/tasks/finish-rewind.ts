import type { TaskEvent } from "@/server/core/events";
import { lastingCallsIn } from "@/server/core/lasting-calls";
import { latestRewindRequest } from "@/server/core/lineage";
import { rewindNote, REWOUND_ABOVE } from "@/server/core/rewind-notes";
import { RewindPlan } from "@/server/core/rewind-plan";
import type { RestoredFiles } from "@/server/core/rewinds";
import type { TaskState } from "@/server/core/state";
import { sharersOf } from "@/server/core/subtree";
import type { Transaction } from "./transaction";

/** Each id and name by which a call can have named these subagents. */
export const referencesTo = (subagents: TaskState[]): Set<string> =>
  new Set(subagents.flatMap(({ id, name }) => (name ? [id, name] : id)));

/** Takes a task's history back, once its calls have stopped. `files` is null if those were to stay as they are. */
export async function finishRewind(
  tx: Transaction,
  task: TaskState,
  log: TaskEvent[],
  files: RestoredFiles | null,
): Promise<void> {
  if (!task.rewinding) return;
  const { by, step, keepsUpTo, forget, startedSince } = task.rewinding;
  const plan = new RewindPlan(task, log, keepsUpTo, step);
  const remembered = (all: { id: string }[]) => all.map(({ id }) => id).filter((id) => !forget.includes(id));
  const retold = { messages: remembered(plan.readMessages), answers: remembered(plan.answers) };
  const retoldIds = [...retold.messages, ...retold.answers];
  const retells = retoldIds.length > 0;
  const isUndo = step === null;
  const forgotten = plan.forgotten(forget, retoldIds);
  const { state, endsInWrapUp } = plan;

  const subtree = await tx.store.subtree(task);
  const undone = subtree.filter(({ undoneBy }) => undoneBy === task.id);
  const { lasting } = lastingCallsIn(task.id, plan.undone, referencesTo(undone));
  const closedQuestions = state.notices.flatMap(({ questionId }) =>
    questionId === null || task.childQuestions.some((open) => open.questionId === questionId) ? [] : questionId,
  );
  const note = rewindNote({ by, isUndo, files, lasting, closedQuestions, endsInWrapUp, retells });

  // An undo puts the task back as it stood, unless it has been told something since.
  const undoes = isUndo ? latestRewindRequest(log) : undefined;
  const unread = task.mail.map(({ id }) => id).filter((id) => !forgotten.includes(id));
  const before = undoes && !plan.hasAnySince(undoes, [...retoldIds, ...unread]) ? undoes.before : undefined;
  const returnsTo = before && { ...before, isIdle: before.isIdle && !retells };

  const undoneSteps = plan.allUndoneSteps;
  const rewound = { undoneSteps, files: files && files.restored, forgotten, retold, note, state, returnsTo };
  await tx.apply(task.id, { type: "finishRewind", ...rewound });
  if (returnsTo?.pausedBy && !returnsTo.ending) await tx.control(task.id, { type: "pause", by: returnsTo.pausedBy });
  // A person can still continue such a subagent, whose own history has its changes.
  for (const { id, changes } of files?.restored ? sharersOf(task, subtree, startedSince).slice(1) : [])
    if (changes?.files) await tx.apply(id, { type: "tellOfFiles", text: REWOUND_ABOVE });
  if (files?.left.length) {
    const lines = files.left.map(({ path, reason }) => `${path}: ${reason}`);
    await tx.apply(task.id, {
      type: "reportWarning",
      text: ["These could not be taken back:", ...lines.slice(0, 100)].join("\n"),
    });
  }
}
