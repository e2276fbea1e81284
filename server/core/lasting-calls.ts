import { NETWORK } from "./approvals";
import type { TaskEvent } from "./events";
import { callsOf, parseInput } from "./reply";
import type { LastingCall } from "./rewinds";
import { headline } from "./text";
import type { CallPart } from "./vocabulary";

/** The tools that change what a subagent knows or does. */
const STEERING_TOOLS = new Set([
  "send_message_to_subagent",
  "broadcast_to_subagents",
  "continue_task",
  "soft_cancel_task",
  "answer_subagent",
  "hard_cancel_task",
]);

const INPUT_CHARACTERS = 200;

/**
 * The calls among some events whose effects no checkpoint has, and the number of the other commands. `undone` has the
 * ids and the names of the subagents that are undone too, so that nothing said to them lasts.
 */
export function lastingCallsIn(taskId: string, events: TaskEvent[], undone: Set<string>) {
  const lasting: LastingCall[] = [];
  let commands = 0;
  let calls: CallPart[] = [];
  const unsandboxed = new Set<number | null>();
  for (const event of events) {
    if (event.type === "reply.recorded") {
      calls = callsOf(event.parts);
      unsandboxed.clear();
    }
    if (event.type === "question.opened" && event.question.proposal?.unsandboxed) unsandboxed.add(event.question.call);
    if (
      event.type === "network.reached" &&
      !lasting.some(({ kind, input }) => kind === "network" && input === event.host)
    )
      lasting.push({ taskId, step: event.step, kind: "network", tool: NETWORK, input: event.host });
    if (event.type !== "call.started" && event.type !== "call.finished") continue;
    const { tool = "", input = "" } = calls[event.call] ?? {};
    const add = (kind: LastingCall["kind"]) =>
      lasting.push({ taskId, step: event.step, kind, tool, input: headline(input, INPUT_CHARACTERS) });
    if (event.type === "call.finished") {
      const isSteering = event.outcome === "ok" && STEERING_TOOLS.has(tool);
      if (isSteering && !undone.has(String(parseInput(input)?.task_id))) add("subagent");
    } else if (tool.includes("__")) add("mcp");
    else if (unsandboxed.has(event.call)) add("unsandboxed");
    else if (tool === "shell") commands += 1;
  }
  return { lasting, commands };
}
