import { z } from "zod";
import type { TaskEvent } from "./events";
import { briefText } from "./message-content";
import { rulesIn } from "./questions";
import { rootOf, type TaskState } from "./state";
import { dollars, headline } from "./text";
import { nameOf, summaryOf } from "./views";
import { Author, Timestamp } from "./vocabulary";

const Action = z.enum([
  "task.started",
  "task.continued",
  "task.retried",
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
]);

export const AuditEntry = z.object({
  id: z.int(),
  at: Timestamp,
  action: Action,
  by: Author,
  email: z.string().nullable().describe("Of the account behind it, unless that has been removed"),
  taskId: z.string().nullable(),
  task: z.string().nullable().describe("The task's name, unless its run has been deleted"),
  detail: z.string().describe("The start of what was said, or what was changed"),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

export type NewAuditEntry = Pick<AuditEntry, "action" | "by" | "detail">;

type Change = { task: TaskState; events: TaskEvent[]; raise?: { limitUsd: number } };

const CONTROLS = {
  "task.paused": "task.paused",
  "task.resumed": "task.resumed",
  "wrap_up.requested": "task.wrapped_up",
  "cancel.requested": "task.cancelled",
} as const;

/** Every event that names who caused it needs a case here. */
function auditEntryOf(event: TaskEvent): NewAuditEntry | null {
  if (!("by" in event || "author" in event)) return null;
  const by = "author" in event ? event.author : event.by;
  const did = (action: NewAuditEntry["action"], detail?: string | null): NewAuditEntry | null =>
    by?.kind === "person" ? { action, by, detail: detail ?? "" } : null;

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
      return did(event.type, event.text);
    case "message.withdrawn":
      return did(event.type);
    case "standing.ended":
      return did("message.withdrawn", "A standing message");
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
      return did(event.type);
    case "files.reverted":
      return did(event.type, event.paths.join(", "));
    case "task.paused":
    case "task.resumed":
    case "wrap_up.requested":
    case "cancel.requested":
      return did(CONTROLS[event.type], "reason" in event ? event.reason : null);
    case "question.answered": {
      const { decision, limits, text } = event.answer;
      if (limits) return did("limit.raised", JSON.stringify(limits));
      if (!decision) return did("question.answered", text);
      if (decision === "deny") return did("call.denied", text);
      const rules = rulesIn(event.answer).join(", ");
      return did("call.allowed", rules && `${event.answer.ruleScope === "run" ? "For the run" : "Always"}: ${rules}`);
    }
  }
}

/**
 * What people did in one commit. A control, or a change of approvals, gets one entry, for the task that it was given to,
 * and none for the tasks below that it reaches or that inherit it.
 */
export function auditEntriesOf(changes: Change[]) {
  const isInherited = ({ task, events }: Change, { type }: TaskEvent): boolean =>
    (type in CONTROLS || type === "approvals.changed") &&
    (events.some((e) => e.type === "task.created" || e.type === "task.continued") ||
      changes.some((above) => task.ancestors.includes(above.task.id) && above.events.some((e) => e.type === type)));

  return changes.flatMap((change) =>
    change.events.flatMap((event) => {
      const entry = auditEntryOf(event);
      if (!entry || isInherited(change, event)) return [];
      const { task, raise } = change;
      if (raise && entry.action === "limit.raised") entry.detail = `The daily limit, to ${dollars(raise.limitUsd)}`;
      const about = { taskId: task.id, rootId: rootOf(task), task: nameOf(summaryOf(task)) };
      return { ...entry, ...about, at: event.at, detail: headline(entry.detail, 200) };
    }),
  );
}
