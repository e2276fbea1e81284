import type { CommandOf } from "@/server/core/commands";
import { refuse, type Refusal } from "@/server/core/refusal";
import type { Standpoint } from "@/server/core/rewind-events";
import type { TaskState } from "@/server/core/state";
import { unsupported, type Decision, type Verdict } from "./decision";
import { fail, requestCancel } from "./lifecycle";
import { sendMessage } from "./mail";
import { cancelQuestions } from "./questions";

/** Why a task has no step to go back to, whichever step is named. */
export function refuseToGoBack(task: TaskState): Refusal | undefined {
  if (!task.external) return undefined;
  return unsupported(task, "keeps its own history, which its protocol cannot take back to an earlier step");
}

export function refuseRewind(task: TaskState): Refusal | undefined {
  if (task.rewinding) return refuse("conflict", "The task is being rewound already. Try again once that is done.");
  return refuseToGoBack(task);
}

function standpointOf(task: TaskState): Standpoint {
  const { phase, ending, pausedBy, lastText, lastReply, earlierResults } = task;
  return { isIdle: phase === "idle" && !ending, ending, pausedBy, lastText, lastReply, earlierResults };
}

export function requestRewind(decision: Decision, command: CommandOf<"rewind">): Verdict {
  const { by, step, order, modelBefore, copies, message, limits } = command;
  const { task } = decision;
  const refusal = refuseRewind(task);
  if (refusal) return refusal;
  const sends = [...copies, ...(message ? [message] : [])].map(({ id }) => id);
  decision.emit({ type: "rewind.requested", by, step, order, before: standpointOf(task), modelBefore, sends });
  if (task.outcome) decision.emit({ type: "task.continued", by, limits, retry: false, rewinds: true });
  cancelQuestions(decision);
  for (const copy of copies) decision.emit({ type: "message.queued", ...copy });
  return message && sendMessage(decision, { ...message, author: by, when: "next_step" });
}

export function finishRewind(decision: Decision, { type: _type, ...rewound }: CommandOf<"finishRewind">): Verdict {
  const { rewinding, calls } = decision.task;
  if (!rewinding) return refuse("stale", "The task is not being rewound.");
  const { by, step, keepsUpTo } = rewinding;
  // The model reads these only if the rewind is undone.
  for (const { index, stage, woken } of calls) {
    const output = stage === "waiting" || woken ? "Stopped waiting" : "Not run";
    decision.finishCall(index, { outcome: "stopped", output: `${output}: a person rewound the task.` });
  }
  const ids = decision.task.mail.flatMap(({ id, sent }) => (sent && rewound.forgotten.includes(id) ? id : []));
  if (ids.length > 0)
    decision.emit({ type: "message.undelivered", ids, reason: "A rewind dropped it before the model replied to it." });
  decision.emit({ type: "task.rewound", by, step, keepsUpTo, ...rewound });

  const ending = rewound.returnsTo?.ending;
  if (!ending || decision.task.ending) return;
  if (ending.outcome === "cancelled") requestCancel(decision, { by: ending.by, reason: ending.reason });
  else fail(decision, ending.reason);
}
