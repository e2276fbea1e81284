import type { CommandOf } from "@/server/core/commands";
import { refuse } from "@/server/core/refusal";
import { approvalsOf } from "@/server/core/state";
import type { Decision, Verdict } from "./decision";
import { recordAnswer } from "./questions";

export function changeApprovals(decision: Decision, { by, approvals }: CommandOf<"changeApprovals">): void {
  if (approvalsOf(decision.task) !== approvals) decision.emit({ type: "approvals.changed", by, approvals });
}

/** A checkpoint is taken between a call's check and its start, and the mode can change meanwhile. */
export function startCall(decision: Decision, { call, allowedIn }: CommandOf<"startCall">): Verdict {
  const { task } = decision;
  if (allowedIn && allowedIn !== approvalsOf(task)) return refuse("conflict", "The task's mode has changed.");
  decision.emit({ type: "call.started", step: task.step, call });
}

export function revokeRule(decision: Decision, { by, rule }: CommandOf<"revokeRule">): Verdict {
  const { allow = [], deny = [] } = decision.task.runRules ?? {};
  if (![...allow, ...deny].includes(rule)) return refuse("not_found", `The run has no rule ${rule}.`);
  decision.emit({ type: "rule.revoked", by, rule });
}

/** Answers an approval that a rule or the task's mode has decided since it was asked. */
export function settleApproval(decision: Decision, command: CommandOf<"settleApproval">): Verdict {
  const { type: _type, id, by, ...answer } = command;
  const question = decision.task.questions.find((open) => open.id === id);
  return question && recordAnswer(decision, question, answer, by);
}
