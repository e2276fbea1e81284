import { hostOf } from "@/server/core/approvals";
import { describeGauge } from "@/server/core/budget";
import type { CallResult, CommandOf } from "@/server/core/commands";
import { DAILY_QUESTION, dailyQuestionOf, isHeldForToday } from "@/server/core/daily-limit";
import { LIMITS } from "@/server/core/limits";
import { rulesIn, type Answer, type Asked, type OpenQuestion, type Proposal } from "@/server/core/questions";
import { refuse } from "@/server/core/refusal";
import { cycleOf, isReminder, REPETITION_AUTHOR, ROUNDS, takesReminders } from "@/server/core/repetition";
import { helpsAllow } from "@/server/core/rules";
import { abilitiesOf, type TaskState } from "@/server/core/state";
import { defuse } from "@/server/core/text";
import type { Author } from "@/server/core/vocabulary";
import { describe, tillerLine } from "@/server/core/wording";
import type { Decision, Verdict } from "./decision";
import { sendMessage } from "./mail";

const questionClosed = refuse("question_closed", "The question is no longer open.");

export function ask(decision: Decision, question: CommandOf<"ask">["question"]): Verdict {
  const { id, seq, calls } = decision.task;
  if (calls.some((call) => call.index === question.call && call.interrupted))
    return refuse("stale", "The call was interrupted.");
  if (decision.task.questions.length >= LIMITS.observedCalls)
    return refuse("limit_reached", `A task may have ${LIMITS.observedCalls} open questions.`);
  decision.emit({ type: "question.opened", question: { id: `${id}-q${seq + 1}`, ...question } });
}

export function reachLimit(decision: Decision, { limit }: CommandOf<"reachLimit">): void {
  if (decision.task.questions.some((question) => question.limit)) return;
  ask(decision, { kind: "limit", to: "people", call: null, limit, text: `Used ${describeGauge(limit)}.` });
}

export function askAboutDailyLimit(decision: Decision): Verdict {
  if (!isHeldForToday(decision.task)) return refuse("stale", "The daily limit does not hold the task.");
  return dailyQuestionOf(decision.task) ? undefined : ask(decision, DAILY_QUESTION);
}

/** Only a task that the daily limit holds carries its question. */
export function closeIfReleased(decision: Decision): void {
  const question = dailyQuestionOf(decision.task);
  if (question && !isHeldForToday(decision.task)) decision.emit({ type: "question.cancelled", id: question.id });
}

export function reportStuck(decision: Decision, { repetition }: CommandOf<"reportStuck">): void {
  if (decision.task.questions.some(({ kind }) => kind === "stuck")) return;
  const { calls, rounds } = repetition;
  const what = calls.length === 1 ? `called ${calls[0]?.tool}` : "made the same calls";
  const text = `It ${what} ${rounds} times with the same ${calls.length === 1 ? "input and result" : "results"}${aboutReminder(decision.task)}.`;
  ask(decision, { kind: "stuck", to: "people", call: null, repetition, text });
}

function aboutReminder(task: TaskState): string {
  const can = abilitiesOf(task);
  if (!takesReminders(can)) return "";
  if (task.mail.some(isReminder)) return ", and has yet to read a reminder";
  return can.confirm ? ", and a reminder did not help" : ", though it was sent a reminder";
}

/** A task that has found its own way out needs neither the question nor a reminder that it has not been sent. */
export function closeIfUnstuck(decision: Decision): void {
  const { questions, recentSteps, mail } = decision.task;
  const { rounds } = cycleOf(recentSteps);
  const goesOn = questions.some(({ repetition }) => repetition?.held === false);
  if (goesOn && rounds < ROUNDS.question) cancelQuestions(decision, "stuck");
  if (rounds >= ROUNDS.reminder) return;
  for (const { id } of mail.filter((message) => !message.sent && isReminder(message)))
    decision.emit({ type: "message.withdrawn", id, by: REPETITION_AUTHOR });
}

export function answerQuestion(decision: Decision, { id, answer, by }: CommandOf<"answerQuestion">): Verdict {
  const question = decision.task.questions.find((open) => open.id === id);
  if (!question) return questionClosed;
  if (question.to === "people" && by.kind !== "person")
    return refuse("forbidden", "Only a person can answer this question.");
  const problem = problemWithRules(answer, question.proposal) ?? problemWith(answer, question);
  return problem ? refuse("invalid_input", problem) : recordAnswer(decision, question, answer, by);
}

export function recordAnswer(decision: Decision, question: OpenQuestion, answer: Answer, by: Author): Verdict {
  const { id } = question;
  decision.emit({ type: "question.answered", id, answer, by });
  // No call waits for this answer, so it goes as a message, which has a receipt.
  if (question.kind === "stuck" && answer.text)
    return sendMessage(decision, {
      id: `answer-${decision.task.seq}`,
      text: answer.text,
      when: "next_step",
      author: by,
    });
  const host = hostOf(question);
  if (host) return decision.emit({ type: "note.queued", text: hostNote(host, answer, by) });
  if (question.call === null || answer.decision === "allow") return;
  const text = by.kind === "person" ? answer.text : answer.text && defuse(answer.text);
  if (answer.decision === "deny") {
    const denied = `${describe(by)} denied this call.${text ? ` Their reason: ${text}` : ""}`;
    const output = `Not run: ${by.kind === "rule" ? text : denied}`;
    decision.finishCall(question.call, { outcome: "denied", output });
    // An external agent hears only the decision, so the reason follows as a message, if it takes any.
    if (text && decision.task.external)
      sendMessage(decision, { id: `reason-${decision.task.seq}`, text, when: "next_step", author: by });
  } else decision.finishCall(question.call, { outcome: "ok", output: `Answer from ${describe(by)}:\n${text}` });
}

/** The client that wanted the host may have given up long ago, so the model is told apart from any call. */
function hostNote(host: string, { decision, text }: Answer, by: Author): string {
  if (decision === "allow")
    return tillerLine(`The host ${host} is allowed now. Repeat whatever failed for want of it.`);
  const reason = by.kind === "person" && text ? `\nTheir reason: ${text}` : "";
  const who = by.kind === "person" ? describe(by) : "a rule";
  return tillerLine(`The host ${host} is denied for this run, by ${who}. Do not try to reach it another way.`) + reason;
}

function problemWithRules(answer: Answer, proposal: Proposal | undefined): string | null {
  const rules = rulesIn(answer);
  if (rules.length === 0) return answer.ruleScope ? "ruleScope goes with a rule." : null;
  if (!proposal || answer.decision !== "allow") return 'A rule goes with the decision "allow".';
  if (proposal.unsandboxed) return "No rule can allow an unsandboxed command.";
  if (proposal.alwaysAsks) return `No rule can allow this call of ${proposal.tool}.`;
  const stray = rules.find((rule) => !helpsAllow(rule, proposal));
  if (stray === undefined) return null;
  const hint =
    proposal.tool === "shell"
      ? " A wildcard covers one command, with no substitution, assignment or redirect to a file."
      : "";
  return `The rule ${stray} does not cover this call.${hint}`;
}

function problemWith(answer: Answer, { kind, limit, daily, proposal }: OpenQuestion): string | null {
  const { text, decision, limits, always } = answer;
  if (always && !(decision === "allow" && proposal?.external?.always))
    return '"always" goes with the decision "allow", where the agent offers it.';
  if (decision === "allow" && !always && proposal?.external?.once === false)
    return "This agent offers no way to allow the call only once.";
  if (kind === "stuck")
    return !limits && (text ? decision !== "deny" : decision === "allow")
      ? null
      : 'A task that is stuck is answered with text, or with the decision "allow". To stop it, cancel it or have it wrap up.';
  if (kind === "question") return text && !decision && !limits ? null : "A question is answered with text alone.";
  if (daily) return limits && !decision ? null : "A limit question is answered with limits.";
  if (!limit) return decision && !limits ? null : 'An approval is answered with a decision, "allow" or "deny".';
  if (!limits || decision) return "A limit question is answered with limits.";
  return (limits[limit.name] ?? 0) > limit.spent
    ? null
    : `Give a ${limit.name} above the ${limit.spent} that is already used.`;
}

export function escalateQuestion(decision: Decision, { id }: CommandOf<"escalateQuestion">): Verdict {
  const question = decision.task.questions.find((open) => open.id === id);
  if (!question) return questionClosed;
  if (question.to === "parent") decision.emit({ type: "question.escalated", id });
}

export function expireQuestions(decision: Decision): void {
  for (const question of decision.task.questions) {
    const { id, call, kind, expiresAt } = question;
    if (!expiresAt || expiresAt > decision.now) continue;
    decision.emit({ type: "question.expired", id });
    if (call === null)
      decision.emit({ type: "note.queued", text: tillerLine(`Nobody allowed ${hostOf(question)} in time.`) });
    else if (kind === "approval")
      decision.finishCall(call, { outcome: "denied", output: "Not run: nobody approved this call in time." });
    else
      decision.finishCall(call, {
        outcome: "error",
        output: "Nobody answered in time. Use your own judgement, and say what you assumed.",
      });
  }
}

export function cancelQuestions(decision: Decision, only?: Asked["kind"]): void {
  for (const { id, kind } of decision.task.questions) {
    if (!only || kind === only) decision.emit({ type: "question.cancelled", id });
  }
}

/** Gives a call its result, whether or not it has had its answer. */
export function closeCall(decision: Decision, call: number, result: CallResult): void {
  const asked = decision.task.questions.filter((question) => question.call === call);
  decision.finishCall(call, result);
  for (const { id } of asked) decision.emit({ type: "question.cancelled", id });
}
