import type { KnownEvent, Message, Question } from "tiller-client";
import { hostOf } from "@/server/core/approvals";
import { describeGauge } from "@/server/core/budget";
import { inGroups } from "@/server/core/event-groups";
import { briefText } from "@/server/core/message-content";
import { howItEnded } from "@/server/core/processes";
import { rulesIn } from "@/server/core/questions";
import { headline } from "@/server/core/text";
import { indented } from "./output";

const WIDTH = 160;

export const brief = (text: string): string => headline(text, WIDTH);

export const describeReceipt = ({
  status,
  step,
  reason,
}: Pick<Message, "status" | "step"> & Partial<Pick<Message, "reason">>): string =>
  ({
    queued: "Queued",
    sent: "Sent, with no reply yet",
    delivered: `Delivered in step ${step}`,
    withdrawn: "Withdrawn",
    undelivered: "Not delivered",
    unconfirmed: "Handed over, not confirmed",
  })[status] + (reason ? `: ${reason}` : "");

type Asked = Pick<
  Question,
  "id" | "kind" | "text" | "choices" | "proposal" | "limit" | "daily" | "repetition" | "background"
>;

/** A question in full, with the command that answers it. */
export function describeQuestion(question: Asked): string {
  const { id, kind, text, choices = [], proposal, limit, daily, repetition } = question;
  if (proposal) return describeApproval(question, proposal);
  const flag = limit?.name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  const answer = {
    question: "TEXT",
    approval: "--allow, or --deny",
    limit: daily ? "--max-cost-usd NUMBER, as an owner" : `--${flag} NUMBER`,
    stuck: "TEXT, or --allow to let it go on",
  }[kind];
  const title = {
    question: "asks",
    approval: "needs approval",
    limit: daily ? "is held by the daily spend limit" : "has stopped at its limit",
    stuck: repetition?.held ? "is stuck" : "is stuck, and cannot be held",
  }[kind];
  const calls = (repetition?.calls ?? []).map(
    ({ tool, input, output }) => `- ${brief(`${tool} ${input}`)}\n  gets: ${brief(output)}`,
  );
  const figures = daily && limit ? [`Spent ${describeGauge(limit)}.`] : [];
  const body = [text, ...figures, ...calls, ...choices.map((choice) => `- ${choice}`)].join("\n");
  return `${title}:\n${indented(body)}\n  tiller answer ${id} ${answer}`;
}

function describeApproval(question: Asked, proposal: NonNullable<Asked["proposal"]>): string {
  const { tool, detail, unsandboxed, reason, why, suggestedRules = [], external } = proposal;
  const host = hostOf(question);
  const title = host
    ? `${question.background ? "goes on, while a background process wants" : "wants"} to reach a host`
    : `needs approval for ${brief(tool)}${unsandboxed ? ", with no sandbox" : ""}`;
  const always = external?.always ?? suggestedRules.join(", ");
  return [
    `${title}:`,
    indented(detail),
    reason && `  Its reason, in its own words:\n${indented(reason)}`,
    why && `  ${headline(why, 600)}`,
    `  tiller answer ${question.id} --allow, or --deny${host ? ". Either holds for the run" : ""}`,
    always && `  With --always: ${headline(always, 600)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** What an answer to an approval has done. */
export function describeDecision(question: Question): string {
  const { answer } = question;
  const host = hostOf(question);
  const decided = `${answer?.decision === "deny" ? "Denied" : "Allowed"}${host ? ` ${host}` : ""}`;
  const rules = rulesIn(answer ?? {}).join(", ");
  if (rules) return `${decided}, with ${rules} ${answer?.ruleScope === "run" ? "for this run" : "for good"}`;
  return host ? `${decided} for this run` : decided;
}

const PLAN_MARKS = { pending: " ", in_progress: ">", completed: "x", cancelled: "-" };

const saysNothing = inGroups("environment", "context", "child", "bookkeeping");

/** The lines that tell a person of an event, each to follow the name of its task. */
export function describeEvent(event: KnownEvent): string[] {
  // The dashboard has lists of these two, and no line in a transcript.
  if (event.type === "process.started") return [`starts background process ${event.id}: ${brief(event.command)}`];
  if (event.type === "network.reached") return [`reaches ${brief(event.host)}`];
  if (saysNothing(event)) return [];
  switch (event.type) {
    case "task.created":
      return [
        `starts${event.approvals && event.approvals !== "ask" ? ` in ${event.approvals}` : ""}: ${brief(event.prompt)}`,
        ...(event.attachments ?? []).map(({ name }) => `is given ${brief(name)}`),
      ];
    case "step.opened":
      return event.attempt === 1 ? [`takes step ${event.step}`] : [];
    case "reply.recorded":
      return event.parts.flatMap((part) =>
        part.type === "call" ? `calls ${brief(`${part.tool} ${part.input}`)}` : [],
      );
    case "call.observed":
      return [`calls ${brief(`${event.tool} ${event.input}`)}`];
    case "call.finished":
      return [`gets${event.outcome === "ok" ? "" : ` (${event.outcome})`}: ${brief(event.output)}`];
    case "plan.reported": {
      const entries = event.entries.map(({ status, text }) => `[${PLAN_MARKS[status]}] ${brief(text)}`);
      return [entries.length > 0 ? `plans:\n${indented(entries.join("\n"))}` : "has no plan any more"];
    }
    case "rule.revoked":
      return [`has the rule ${brief(event.rule)} revoked by ${brief(event.by.name)}`];
    case "progress.reported":
      return [`notes: ${brief(event.text)}`];
    case "request.failed":
      return [`will retry: ${brief(event.error)}`];
    case "process.ended":
      return [`sees that background process ${event.id} ${brief(howItEnded(event.ending, ({ name }) => name))}`];
    case "warning.reported":
      return [`has a warning: ${brief(event.text)}`];
    case "empty_reply.rejected":
      return ["gave an empty reply, and is asked again"];
    case "result.restored":
      return ["gave only empty replies, so its earlier result stands"];
    case "model.changed":
      return [`now uses ${brief(event.model)}`];
    case "option.chosen":
      return [`is told by ${brief(event.by.name)} to use ${brief(event.valueName)} for ${brief(event.name)}`];
    case "approvals.changed":
      return [`has its approvals set to ${event.approvals} by ${brief(event.by.name)}`];
    case "rules.added":
      return [
        ...event.allow.map((rule) => `allows ${brief(rule)} for the rest of the run`),
        ...event.deny.map((rule) => `denies ${brief(rule)} for the rest of the run`),
      ];
    case "reply.interrupted":
      return ["is interrupted"];
    case "message.queued":
      return [
        `has a ${event.standing ? "standing " : ""}message from ${brief(event.author.name)}: ${brief(briefText(event))}`,
      ];
    case "standing.ended":
      return ["has a standing message that no longer stands"];
    case "message.delivered":
      return [event.ids.length > 1 ? `has read ${event.ids.length} messages` : "has read a message"];
    case "message.undelivered":
      return [`did not get a message: ${brief(event.reason)}`];
    case "question.opened":
      return [describeQuestion(event.question)];
    case "question.answered":
      return [
        `is answered by ${brief(event.by.name)}: ${brief(event.answer.decision ?? event.answer.text ?? "new limits")}`,
      ];
    case "task.paused":
      return [`is paused by ${brief(event.by.name)}`];
    case "task.resumed":
    case "task.continued":
      return ["carries on"];
    case "task.rewound":
      return [event.step === null ? "has its rewind undone" : `is rewound to step ${event.step}`];
    case "task.undone":
      return event.undoneBy ? [`is undone by a rewind of ${event.undoneBy}`] : [];
    case "history.inherited":
      return [`is a fork of ${event.taskId}, from step ${event.step}`];
    case "task.completed":
      return ["has completed"];
    case "task.failed":
      return [`has failed: ${brief(event.error)}`];
    case "task.cancelled":
      return ["is cancelled"];
    case "rewind.requested":
    case "failure.detected":
    case "cancel.requested":
    case "wrap_up.requested":
    case "task.renamed":
    case "turn.ended":
    case "result.rejected":
    case "result.superseded":
    case "call.started":
    case "call.waiting":
    case "message.edited":
    case "input.observed":
    case "message.withdrawn":
    case "message.handed":
    case "message.unconfirmed":
    case "question.escalated":
    case "question.expired":
    case "question.cancelled":
      return [];
  }
}
