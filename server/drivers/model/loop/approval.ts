import { REFUSED_BECAUSE } from "@/server/core/approvals";
import type { DriverCommand } from "@/server/core/commands";
import type { Proposal } from "@/server/core/questions";
import { permissionFor, suggestRules, type Judged, type Permission } from "@/server/core/rules";
import { approvalsOf, type OpenCall } from "@/server/core/state";
import { secondsAfter } from "@/server/core/time";
import type { Action, ActionContext, Tool } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";
import type { LoopContext } from "./context";

const FILE_CHANGED = "The file changed after this was allowed, so here is the change as it would be now.";
const SANDBOX_CHANGED = "Whether it would run in the sandbox has changed since this was allowed.";
const CALL_CHANGED = "What it would do has changed since this was allowed.";

/** With `ask`, a person must answer that question before the call runs. Otherwise it may run, with these rights. */
type ApprovalCheck =
  | { ask: DriverCommand }
  | ({
      ask?: undefined;
      /** Only `auto` allows it, which relies on a checkpoint. */
      needsCheckpoint?: boolean;
    } & Pick<ActionContext, "approved" | "mayWrite">);

const RIGHTS = {
  reading: { mayWrite: "nothing" },
  rule: { mayWrite: "filesAndGit" },
  auto: { mayWrite: "files", needsCheckpoint: true },
} as const;

/**
 * Whether a call may run. It throws if a rule or the task's mode refuses the call. `noCheckpoint` says why the
 * checkpoint before it could not be taken, on a second look after that has failed.
 */
export async function checkApproval(
  loop: LoopContext,
  call: OpenCall,
  { tool, input, noCheckpoint }: { tool: Tool & Action; input: Record<string, unknown>; noCheckpoint?: string },
  context: ActionContext,
): Promise<ApprovalCheck> {
  const { task, history, rules, mask } = loop;
  const { approval, subject, unsandboxed, contained, reason, why } = (await tool.assess?.(input, context)) ?? {};
  const alwaysAsks = approval === "always" || undefined;
  const judged = {
    tool: tool.name,
    subject,
    unsandboxed,
    alwaysAsks,
    contained: (contained && !noCheckpoint) || undefined,
  };
  const permission = await permissionOf(loop, judged);
  if (permission === "denied" || permission === "changes")
    throw new ToolError(`Not run: ${REFUSED_BECAUSE[permission]}`);
  if (approval === "never") return RIGHTS.rule;
  if (permission !== "ask") return RIGHTS[permission];

  const { format, detail } = (await tool.propose?.(input, context)) ?? {
    format: "json",
    detail: JSON.stringify(input, null, 2),
  };
  const shownCall = masked(judged, mask);
  const proposal: Proposal = {
    ...shownCall,
    format,
    detail: mask(detail),
    reason: reason && mask(reason),
    why: noCheckpoint ? `No checkpoint could be taken, so this could not be taken back. ${noCheckpoint}` : why,
    suggestedRules: suggestRules(shownCall, (await rules.of(task.state)).allow),
  };
  // An approval covers what was shown. If the file has changed since, the new diff is asked about.
  const asked = [...history.exchanges.questions.values()].findLast((question) => question.call === call.index);
  const shown = call.approved && asked?.answeredBy?.kind === "person" ? asked.proposal : undefined;
  const again = shown && whyAskAgain(shown, proposal);
  if (shown && !again) return { approved: shown.detail, mayWrite: "filesAndGit" };

  const timeout = history.assignment.agent.askTimeoutSeconds;
  const expiresAt = timeout === null ? undefined : secondsAfter(new Date().toISOString(), timeout);
  const text = `Allow ${tool.name}${unsandboxed ? ", unsandboxed" : ""}?${again ? ` ${again}` : ""}`;
  const question = { kind: "approval", to: "people", call: call.index, text, again, proposal, expiresAt } as const;
  return { ask: { type: "ask", question } };
}

const masked = (call: Judged, mask: LoopContext["mask"]): Judged => ({
  ...call,
  subject: call.subject && mask(call.subject),
});

async function permissionOf({ task, rules, mask }: LoopContext, call: Judged): Promise<Permission> {
  // Most calls are decided without a read of the database.
  const configured = permissionFor(call, approvalsOf(task.state), rules.configured());
  if (configured !== "ask" && configured !== "auto") return configured;
  // A person makes a rule from the subject that they were shown, in which secrets are masked.
  const all = await rules.of(task.state);
  return permissionFor(masked(call, mask), approvalsOf(task.state), all);
}

function whyAskAgain(shown: Proposal, now: Proposal): string | undefined {
  if (shown.unsandboxed !== now.unsandboxed) return SANDBOX_CHANGED;
  if (shown.detail === now.detail) return undefined;
  return now.format === "diff" ? FILE_CHANGED : CALL_CHANGED;
}
