import { namesOf, takesNoAttachments } from "@/server/core/attachments";
import type { CommandOf } from "@/server/core/commands";
import { LIMITS } from "@/server/core/limits";
import { contentBytes, contentOf, type MessageContent } from "@/server/core/message-content";
import { isDone } from "@/server/core/readiness";
import { refuse, type Refusal } from "@/server/core/refusal";
import { abilitiesOf, type TaskState } from "@/server/core/state";
import { count } from "@/server/core/text";
import { unsupported, type Decision, type Verdict } from "./decision";

export function sendMessage(
  decision: Decision,
  { id, when, author, standing, ...content }: Omit<CommandOf<"sendMessage">, "type">,
): Verdict {
  const unreachable = refuseIfUnreachable(decision.task);
  if (unreachable) return unreachable;
  if (lacksWayFor(decision.task, content))
    return refuse("unsupported", takesNoAttachments(decision.task.name ?? decision.task.agent));
  if (decision.task.mail.filter((message) => !message.sent).length >= LIMITS.queuedMessages) {
    return refuse(
      "limit_reached",
      `The task already has ${count(LIMITS.queuedMessages, "queued message")}, which is the limit.`,
    );
  }
  const full = refuseIfFull(decision.task, id, content);
  if (full) return full;
  if (standing && decision.task.standing.length >= LIMITS.standingMessages)
    return refuse("limit_reached", `A task may have ${LIMITS.standingMessages} standing messages. Withdraw one first.`);
  decision.emit({ type: "message.queued", id, ...contentOf(content), when, author, ...(standing && { standing }) });
  if (when === "now") interrupt(decision);
}

/** Queues the words of a message that was accepted elsewhere. A full queue does not refuse it, since nobody would learn of that. */
export function copyMessage(decision: Decision, { type: _type, ...copy }: CommandOf<"copyMessage">): Verdict {
  const refusal = refuseIfUnreachable(decision.task);
  if (refusal) return refusal;
  decision.emit({ type: "message.queued", ...copy });
  if (lacksWayFor(decision.task, copy)) {
    const text = `This agent cannot be given attachments, so it gets only the names: ${namesOf(copy.attachments ?? [])}.`;
    decision.emit({ type: "warning.reported", text, messageIds: [copy.id] });
  }
  if (copy.when === "now") interrupt(decision);
}

/** Whether a message has attachments, and the task's agent can be given none. */
const lacksWayFor = ({ external }: TaskState, { attachments = [] }: MessageContent): boolean =>
  attachments.length > 0 && external !== undefined && !external.can.attachments;

function refuseIfUnreachable(task: TaskState): Refusal | undefined {
  const { steer, resume } = abilitiesOf(task);
  if (!steer) return unsupported(task, "takes no messages");
  // Such a task is live only until its checkout is saved. Its process has gone, and cannot be brought back.
  return !resume && isDone(task)
    ? refuse("task_finished", "The agent has finished, and cannot be started again.")
    : undefined;
}

export function editMessage(decision: Decision, { id, content, when, by }: CommandOf<"editMessage">): Verdict {
  const refusal = refuseUnlessQueued(decision.task, id) ?? (content && refuseIfFull(decision.task, id, content));
  if (refusal) return refusal;
  decision.emit({ type: "message.edited", id, ...content, when, by });
  if (when === "now") interrupt(decision);
}

/** A standing message can be withdrawn after it has been read, too. */
export function withdrawMessage(decision: Decision, { id, by, answerTo }: CommandOf<"withdrawMessage">): Verdict {
  const isStanding = decision.task.standing.includes(id);
  const refusal = refuseUnlessQueued(decision.task, id);
  if (!refusal) decision.emit({ type: "message.withdrawn", id, by, answerTo });
  return isStanding ? decision.emit({ type: "standing.ended", id, by }) : refusal;
}

/** A whole reply is the evidence for the messages that its request carried. */
export function deliverMail(decision: Decision): void {
  const ids = decision.task.mail.filter(({ sent, handed }) => sent && !handed).map(({ id }) => id);
  if (ids.length > 0) decision.emit({ type: "message.delivered", ids });
}

export function closeMailbox(decision: Decision, reason: string): void {
  const ids = decision.task.mail.map((message) => message.id);
  if (ids.length > 0) decision.emit({ type: "message.undelivered", ids, reason });
}

function refuseIfFull(task: TaskState, id: string, content: MessageContent): Refusal | undefined {
  const others = task.mail.reduce((sum, message) => sum + (message.sent || message.id === id ? 0 : message.bytes), 0);
  if (others + contentBytes(content) <= LIMITS.queuedBytes) return undefined;
  return refuse("limit_reached", "The task's queued messages would be over the limit of 16 MiB in all.");
}

function refuseUnlessQueued(task: TaskState, id: string): Refusal | undefined {
  if (task.mail.some((message) => message.id === id && !message.sent)) return undefined;
  return refuse("already_sent", "The message is no longer queued, so it cannot be changed.");
}

/** Ends the request, calls, waits or back-off that stand between the task and its next step. Questions stay open. */
function interrupt(decision: Decision): void {
  const { phase, calls, step, external } = decision.task;
  // Only its driver can stop an external agent. It sees the timing in the mail, or has `guard` abort its work.
  if (external) return;
  if (phase === "backoff") decision.emit({ type: "request.due" });
  if (phase === "request" || phase === "calls") decision.emit({ type: "step.interrupted" });
  for (const { stage, index } of calls) {
    if (stage === "waiting") decision.emit({ type: "call.woken", step, call: index, cause: "message" });
  }
}
