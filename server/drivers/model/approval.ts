import type { Work } from "@/server/core/commands";
import type { OpenCall } from "@/server/core/state";
import { secondsAfter } from "@/server/core/time";
import { ToolError, type Action, type ActionContext, type Tool } from "@/server/tools/tool";
import type { Job } from "./job";

/** The question that has to be answered before a call may run, if any. It throws if a rule denies the call. */
export async function approval(
  { task, history, tools, mask }: Job,
  call: OpenCall,
  tool: Tool & Action,
  input: Record<string, unknown>,
  context: ActionContext,
): Promise<Work | null> {
  const { subject, unsandboxed } = (await tool.assess?.(input, context)) ?? {};
  if (tools.isDenied(tool.name, subject)) throw new ToolError("Not run: the operator's rules deny this call.");
  if (!unsandboxed && (await tools.isAllowed(task.state.workspace, tool.name, subject))) return null;

  const { format, detail } = (await tool.propose?.(input, context)) ?? {
    format: "json",
    detail: JSON.stringify(input, null, 2),
  };
  const proposal = { tool: tool.name, format, detail: mask(detail), subject: subject && mask(subject), unsandboxed };
  // An approval covers what was shown. If the file has changed since, the new diff is asked about.
  const shown = call.approved ? history.approved(call.index) : undefined;
  if (shown?.detail === proposal.detail && shown.unsandboxed === unsandboxed) return null;

  const timeout = history.assignment.agent.askTimeoutSeconds;
  const expiresAt = timeout === null ? undefined : secondsAfter(new Date().toISOString(), timeout);
  const text = `Allow ${tool.name}${unsandboxed ? ", unsandboxed" : ""}?`;
  return { type: "ask", question: { kind: "approval", to: "people", call: call.index, text, proposal, expiresAt } };
}
