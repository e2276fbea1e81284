import type { CommandOf } from "@/server/core/commands";
import { LIMITS } from "@/server/core/limits";
import type { Observation, ObservationOf } from "@/server/core/observations";
import { dueMail } from "@/server/core/readiness";
import { refuse } from "@/server/core/refusal";
import { fingerprintOf } from "@/server/core/repetition";
import { authorOf, NO_USAGE } from "@/server/core/state";
import { cutToBytes } from "@/server/core/text";
import type { Decision, Verdict } from "./decision";
import { release, requestCancel } from "./lifecycle";
import { deliverMail } from "./mail";
import { closeCall } from "./questions";

const clipped = (text: string): string => cutToBytes(text, LIMITS.textBytes);

/** Turns what an external agent is seen to do into the steps, calls and receipts that every task has. */
export function observe(decision: Decision, seen: Observation): Verdict {
  const { task } = decision;
  if (!task.external || task.outcome) return refuse("stale", "The task has no external agent at work.");

  switch (seen.type) {
    case "step":
      return beginStep(decision, seen.read);
    case "reply":
      return recordReply(decision, seen);
    case "cutOff":
      return cutOff(decision, seen);
    case "call":
      return recordCall(decision, seen);
    case "result": {
      const call = task.calls.find(({ ref }) => ref === seen.ref);
      return (
        call && closeCall(decision, call.index, { outcome: seen.outcome, output: seen.output, seconds: seen.seconds })
      );
    }
    case "answered":
      return noteAnswer(decision, seen);
    case "usage":
    case "loggedUsage":
      return decision.emit({ ...seen, type: "usage.reported" });
    case "plan":
      return decision.emit({ ...seen, type: "plan.reported" });
    case "progress":
      return decision.emit({ ...seen, type: "progress.reported" });
    case "input":
      return decision.emit({ type: "input.observed", text: clipped(seen.text) });
    case "unconfirmed":
    case "undelivered": {
      const ids = task.mail.map(({ id }) => id).filter((id) => seen.ids.includes(id));
      if (ids.length > 0) decision.emit({ type: `message.${seen.type}`, ids, reason: seen.reason });
      return;
    }
    case "rest":
    case "end":
      return endTurn(decision, seen);
    case "stopped":
      if (!task.ending) requestCancel(decision, { by: authorOf(task), reason: seen.reason ?? null });
      return release(decision);
    case "link":
      return decision.emit({ ...seen, type: "agent.linked" });
  }
}

/** Marks the due messages as given to the agent, after which they cannot be edited or withdrawn.
 * `again` is for a new process, which has read none of those that the last one was given. */
export function markMailSent(decision: Decision, { early, again }: CommandOf<"markMailSent">): void {
  const { task } = decision;
  const ids = (again ? task.mail.filter(({ sent }) => sent) : dueMail(task, early)).map(({ id }) => id);
  if (ids.length > 0) decision.emit({ type: "message.handed", ids });
}

function beginStep(decision: Decision, read: string[] = []): void {
  const { mail, phase, step, attempt, lastReply } = decision.task;
  const messageIds = mail.map(({ id }) => id).filter((id) => read.includes(id));
  const isOpen = phase === "request";
  if (isOpen && messageIds.length === 0) return;
  // It may go on for reasons of its own. A reply was its result only if a message is why it goes on.
  if (lastReply === "result" && messageIds.length > 0) decision.emit({ type: "result.superseded" });
  decision.emit({
    type: "step.opened",
    step: isOpen ? step : step + 1,
    attempt: isOpen ? attempt + 1 : 1,
    messageIds,
    notices: [],
    wrapUp: false,
  });
}

function recordReply(decision: Decision, { text, reasoning = "" }: Omit<ObservationOf<"reply">, "type">): void {
  beginStep(decision);
  const parts = [{ type: "reasoning", text: reasoning } as const, { type: "text", text } as const];
  decision.emit({
    type: "reply.recorded",
    step: decision.task.step,
    parts: parts.filter((part) => part.text),
    usage: NO_USAGE,
    ordered: [],
  });
  deliverMail(decision);
}

function recordCall(decision: Decision, { ref, tool, input, diff }: ObservationOf<"call">): void {
  const known = decision.task.calls.find((call) => call.ref === ref);
  if (!known && decision.task.phase !== "calls") recordReply(decision, { text: "" });
  const { step, seq, calls } = decision.task;
  // An agent that never reports its results must not grow the state without end.
  const oldest = !known && calls.length >= LIMITS.observedCalls ? calls[0] : undefined;
  if (oldest) closeUnreported(decision, oldest.index);
  // A call can outlast its step, so it is numbered by its place in the log.
  const call = known?.index ?? seq + 1;
  const made = { tool, input: clipped(input), diff: diff && clipped(diff) };
  decision.emit({
    type: "call.observed",
    step,
    call,
    ref,
    ...made,
    fingerprint: fingerprintOf(tool, input, diff ?? ""),
  });
}

function noteAnswer(decision: Decision, { ref, text, by }: ObservationOf<"answered">): void {
  const call = decision.task.calls.find((open) => open.ref === ref)?.index;
  const question = decision.task.questions.find((open) => open.call === call && open.kind === "question");
  if (!question || call === undefined) return;
  const answer = { text: clipped(text) };
  decision.emit({ type: "question.answered", id: question.id, answer, by: { kind: "agent", name: by } });
  decision.finishCall(call, { outcome: "ok", output: answer.text });
}

function cutOff(decision: Decision, { text }: ObservationOf<"cutOff">): void {
  const output = "Interrupted while it ran. It may or may not have taken effect.";
  for (const { index } of decision.task.calls) closeCall(decision, index, { outcome: "stopped", output });
  const { phase, step } = decision.task;
  if (phase === "request" || phase === "calls") decision.emit({ type: "reply.interrupted", step, text });
}

function endTurn(decision: Decision, seen: ObservationOf<"rest" | "end">): void {
  const { phase, mail } = decision.task;
  if (phase === "request" && mail.some(({ sent, handed }) => sent && !handed)) recordReply(decision, { text: "" });
  for (const { index } of decision.task.calls) closeUnreported(decision, index);
  const rests = seen.type === "rest";
  if (decision.task.phase === (rests ? "resting" : "idle")) return;
  decision.emit({ type: "turn.ended", rests, checked: rests ? undefined : seen.checked });
}

const closeUnreported = (decision: Decision, call: number): void =>
  closeCall(decision, call, { outcome: "unknown", output: "The agent reported no result for this call." });
