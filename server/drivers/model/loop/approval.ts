import type { DriverCommand } from "@/server/core/commands";
import type { Proposal } from "@/server/core/questions";
import type { OpenCall } from "@/server/core/state";
import { secondsAfter } from "@/server/core/time";
import type { Action, ActionContext, Tool } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";
import type { LoopContext } from "./context";

const FILE_CHANGED = "The file changed after this was allowed, so here is the change as it would be now.";
const SANDBOX_CHANGED = "Whether it would run in the sandbox has changed since this was allowed.";
const CALL_CHANGED = "What it would do has changed since this was allowed.";

/**
 * With `ask`, a person must answer that question before the call runs. Otherwise the call may run, and `approved` is
 * what the person was shown, unless a rule allowed it.
 */
type ApprovalCheck = Pick<ActionContext, "approved"> & { ask?: DriverCommand };

/** Whether a call may run. It throws if a rule denies the call. */
export async function checkApproval(
  { task, history, tools, mask }: LoopContext,
  call: OpenCall,
  tool: Tool & Action,
  input: Record<string, unknown>,
  context: ActionContext,
): Promise<ApprovalCheck> {
  const { subject, unsandboxed, approval } = (await tool.assess?.(input, context)) ?? {};
  if (tools.isDenied(tool.name, subject)) throw new ToolError("Not run: the operator's rules deny this call.");
  if (approval === "never") return {};
  const alwaysAsks = approval === "always" || undefined;
  if (!unsandboxed && !alwaysAsks && (await tools.isAllowed(task.state.workspace, tool.name, subject))) return {};

  const { format, detail } = (await tool.propose?.(input, context)) ?? {
    format: "json",
    detail: JSON.stringify(input, null, 2),
  };
  const proposal = {
    tool: tool.name,
    format,
    detail: mask(detail),
    subject: subject && mask(subject),
    unsandboxed,
    alwaysAsks,
  };
  // An approval covers what was shown. If the file has changed since, the new diff is asked about.
  const shown = call.approved ? history.exchanges.approved(call.index) : undefined;
  const again = shown && whyAskAgain(shown, proposal);
  if (shown && !again) return { approved: shown.detail };

  const timeout = history.assignment.agent.askTimeoutSeconds;
  const expiresAt = timeout === null ? undefined : secondsAfter(new Date().toISOString(), timeout);
  const text = `Allow ${tool.name}${unsandboxed ? ", unsandboxed" : ""}?${again ? ` ${again}` : ""}`;
  const question = { kind: "approval", to: "people", call: call.index, text, again, proposal, expiresAt } as const;
  return { ask: { type: "ask", question } };
}

function whyAskAgain(shown: Proposal, now: Proposal): string | undefined {
  if (shown.unsandboxed !== now.unsandboxed) return SANDBOX_CHANGED;
  if (shown.detail === now.detail) return undefined;
  return now.format === "diff" ? FILE_CHANGED : CALL_CHANGED;
}
