import { LIMITS } from "@/server/core/limits";
import { isDone } from "@/server/core/readiness";
import { awaitsSubagents, isOver } from "@/server/core/state";
import { schemaErrorNotice, NOTES } from "@/server/core/wording";
import type { Decision } from "./decision";

/** Sends back a reply that ended the turn and cannot be the result. Once the tries are used up, it gives the error. */
export function reviewLastReply(decision: Decision): string | void {
  const { task } = decision;
  if (isOver(task) || task.rewinding || task.phase !== "idle") return;
  if (task.lastReply === "empty" && !awaitsSubagents(task)) return rejectEmptyReply(decision);
  if (task.schemaError !== null && isDone(task)) return rejectSchemaError(decision, task.schemaError);
}

function rejectEmptyReply(decision: Decision): string | void {
  const { emptyReplies, earlierResults, mail, model, wrapUp } = decision.task;
  // A message earns one more try, but only if that try will carry it.
  const hasTriesLeft = emptyReplies < LIMITS.corrections || mail.some(({ when }) => when !== "after_turn");
  if (!hasTriesLeft && earlierResults.length > 0) return decision.emit({ type: "result.restored" });
  // Also before a failure, so that a retry does not repeat the request that got no answer.
  decision.emit({ type: "note.queued", text: wrapUp ? NOTES.emptyWrapUp : NOTES.emptyReply });
  if (hasTriesLeft) return decision.emit({ type: "empty_reply.rejected" });
  return `${model} gave an empty reply ${emptyReplies + 1} times in a row, so there is no result. Retry, or use another model.`;
}

function rejectSchemaError(decision: Decision, fault: string): string | void {
  const { rejections, external } = decision.task;
  if (rejections < LIMITS.corrections) return decision.emit({ type: "result.rejected", fault });
  // For a retry, which has no message to say what was wrong.
  if (!external) decision.emit({ type: "note.queued", text: schemaErrorNotice(fault) });
  return `The result did not fit the output schema in ${rejections + 1} tries. ${fault}`;
}

/** Before a step that follows the end of a turn: keeps the result that it would replace, and tells the model. */
export function reopenTurn(decision: Decision): void {
  const { phase, lastReply, liveChildren, external } = decision.task;
  if (phase !== "idle") return;
  if (lastReply === "result") decision.emit({ type: "result.superseded" });
  const mayBeLast = lastReply === "result" || liveChildren.length === 0;
  if (mayBeLast && !external) decision.emit({ type: "note.queued", text: NOTES.standAlone });
}
