import { z } from "zod";
import { hostOf } from "./approvals";
import { amount } from "./budget";
import type { EventOf, TaskEvent } from "./events";
import { briefText } from "./message-content";
import { rulesIn, type Answer, type Asked } from "./questions";
import type { Message } from "./shapes";
import { rootOf, type TaskState } from "./state";
import { dollars, headline } from "./text";
import { nameOf, summaryOf } from "./views";
import { Author, LimitName, Timestamp, type Limits, type Timing } from "./vocabulary";

const Action = z.enum([
  "task.started",
  "task.continued",
  "task.retried",
  "failure.dismissed",
  "task.rewound",
  "task.forked",
  "task.renamed",
  "model.changed",
  "option.chosen",
  "approvals.changed",
  "task.paused",
  "task.resumed",
  "task.wrapped_up",
  "task.cancelled",
  "run.deleted",
  "worktree.merged",
  "worktree.discarded",
  "files.reverted",
  "message.sent",
  "message.edited",
  "message.withdrawn",
  "question.answered",
  "call.allowed",
  "call.denied",
  "limit.raised",
  "rule.revoked",
  "token.made",
  "token.revoked",
  "invitation.made",
  "invitation.revoked",
  "person.joined",
  "person.changed",
  "person.removed",
  "role.changed",
  "password.changed",
  "password.reset",
  "reset_link.made",
  "oidc.linked",
  "mcp.signed_in",
  "mcp.signed_out",
  "key.saved",
  "key.removed",
  "provider.added",
  "provider.changed",
  "provider.removed",
  "default_model.changed",
  "workspace.added",
  "workspace.changed",
  "workspace.removed",
]);

export const AuditEntry = z.object({
  id: z.int(),
  at: Timestamp,
  action: Action,
  by: Author,
  email: z.string().nullable().describe("The address that the account behind it had at the time"),
  runId: z.string().nullable().describe("The id of the run's root task"),
  run: z.string().nullable().describe("The run's present name, unless it has been deleted"),
  taskId: z.string().nullable(),
  task: z.string().nullable().describe("The task's name, unless its run has been deleted"),
  about: z.string().nullable().describe("The start of the call, the question or the message that was acted on"),
  detail: z.string().describe("The start of what was said, or what was changed"),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

export type NewAuditEntry = Pick<AuditEntry, "action" | "by" | "detail"> & { about?: string; messageId?: string };

type Change = { before: TaskState | null; task: TaskState; events: TaskEvent[]; raise?: { limitUsd: number } };

/** The start of a text, which is as much as an entry keeps. */
const excerpt = (text: string): string => headline(text, 200);

export const aboutMessage = (message: Message): string => excerpt(`From ${message.author.name}: ${briefText(message)}`);

const aboutQuestion = ({ text, proposal }: Asked): string =>
  excerpt(proposal ? `${proposal.tool}: ${proposal.subject ?? proposal.detail}` : text);

const NEW_TIMINGS: Record<Timing, string> = {
  now: "To be sent now",
  next_step: "To be sent at the next step",
  after_turn: "To be sent after the turn",
};

const describeLimits = (limits: Limits): string =>
  LimitName.options.flatMap((name) => (limits[name] === undefined ? [] : amount(name, limits[name]))).join(", ");

/** How long an approval holds, and by which rules. */
function describeAllowance(answer: Answer, question: Asked | undefined): string {
  const rules = rulesIn(answer).join(", ");
  if (rules) return `${answer.ruleScope === "run" ? "For the run" : "Always"}: ${rules}`;
  if (answer.always) return "Always, as the agent remembers it";
  return question && hostOf(question) ? "For the run" : "Once";
}

function describeAnswer(
  { answer }: EventOf<"question.answered">,
  question: Asked | undefined,
): [NewAuditEntry["action"], string?] {
  const { decision, limits, text } = answer;
  if (limits) return ["limit.raised", `To ${describeLimits(limits)}`];
  if (question?.kind === "stuck") return ["question.answered", text ?? "Let it carry on"];
  if (!decision) return ["question.answered", text];
  return decision === "deny" ? ["call.denied", text] : ["call.allowed", describeAllowance(answer, question)];
}

const CONTROLS = {
  "task.paused": "task.paused",
  "task.resumed": "task.resumed",
  "wrap_up.requested": "task.wrapped_up",
  "cancel.requested": "task.cancelled",
} as const;

/** Every event that names who caused it needs a case here. */
function auditEntryOf(event: TaskEvent, before: TaskState | null): NewAuditEntry | null {
  if (!("by" in event || "author" in event)) return null;
  const by = "author" in event ? event.author : event.by;
  const did = (
    action: NewAuditEntry["action"],
    detail?: string | null,
    more?: Pick<NewAuditEntry, "about" | "messageId">,
  ): NewAuditEntry | null => (by?.kind === "person" ? { action, by, detail: detail ?? "", ...more } : null);

  switch (event.type) {
    case "task.created":
      if (!event.account || event.ancestors.length > 0) return null;
      // An agent can start a run with a token. That is put down to the account that made the token.
      return {
        action: event.fork ? "task.forked" : "task.started",
        by: { ...event.by, id: event.account },
        detail: event.prompt,
      };
    case "message.queued":
      return event.copyOf || event.original ? null : did("message.sent", briefText(event));
    case "message.edited":
      return event.text === undefined
        ? did(event.type, event.when && NEW_TIMINGS[event.when], { messageId: event.id })
        : did(event.type, event.text);
    case "message.withdrawn":
      // One that has become an answer is listed as that answer.
      return event.answerTo ? null : did(event.type, "", { messageId: event.id });
    case "standing.ended":
      return did("message.withdrawn", "A standing message", { messageId: event.id });
    case "task.continued":
      return event.rewinds ? null : did(event.retry ? "task.retried" : event.type);
    case "rewind.requested":
      return did("task.rewound", event.step === null ? "Took back the latest rewind" : `To step ${event.step}`);
    case "task.rewound":
    case "rules.added":
      return null;
    case "rule.revoked":
      return did(event.type, event.rule);
    case "approvals.changed":
      return did(event.type, event.approvals);
    case "task.renamed":
      return did(event.type, event.name);
    case "model.changed":
      return did(event.type, event.model);
    case "option.chosen":
      return did(event.type, `${event.name}: ${event.valueName}`);
    case "worktree.merged":
      return did(event.type, `Into ${event.into}`);
    case "worktree.discarded":
    case "failure.dismissed":
      return did(event.type);
    case "files.reverted":
      return did(event.type, event.paths.join(", "));
    case "task.paused":
    case "task.resumed":
    case "wrap_up.requested":
    case "cancel.requested":
      return did(CONTROLS[event.type], "reason" in event ? event.reason : null);
    case "question.answered": {
      const question = before?.questions.find(({ id }) => id === event.id);
      const [action, detail] = describeAnswer(event, question);
      return did(action, detail, { about: question && aboutQuestion(question) });
    }
  }
}

const hasEvent = ({ events }: Change, ...types: TaskEvent["type"][]): boolean =>
  events.some(({ type }) => types.includes(type));

/** Whether an event only follows from another in its commit, as a control does that a task gets from one above it. */
function isConsequence({ type }: TaskEvent, change: Change, changes: Change[]): boolean {
  const happensAbove = () =>
    changes.some((above) => change.task.ancestors.includes(above.task.id) && hasEvent(above, type));
  if (type === "message.withdrawn") return changes.some((each) => hasEvent(each, "standing.ended"));
  if (type === "message.edited") return happensAbove();
  return (
    (type in CONTROLS || type === "approvals.changed") &&
    (hasEvent(change, "task.created", "task.continued") || happensAbove())
  );
}

/**
 * What people did in one commit. A control, a change of approvals, or a change to a standing message gets one entry,
 * for the task that it was given to, and none for the tasks below that it reaches or that inherit it.
 */
export function auditEntriesOf(changes: Change[]) {
  return changes.flatMap((change) =>
    change.events.flatMap((event) => {
      const entry = auditEntryOf(event, change.before);
      if (!entry || isConsequence(event, change, changes)) return [];
      const { task, raise } = change;
      if (raise && entry.action === "limit.raised") entry.detail = `The daily limit, to ${dollars(raise.limitUsd)}`;
      const place = { taskId: task.id, rootId: rootOf(task), task: nameOf(summaryOf(task)) };
      return { ...entry, ...place, at: event.at, detail: excerpt(entry.detail) };
    }),
  );
}
