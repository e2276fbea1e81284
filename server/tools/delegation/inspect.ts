import { z } from "zod";
import type { TaskEvent } from "@/server/core/events";
import { briefText } from "@/server/core/message-content";
import { callsOf, textOf } from "@/server/core/reply";
import type { Message } from "@/server/core/shapes";
import type { TaskState } from "@/server/core/state";
import { count, defuse, dollars, headline } from "@/server/core/text";
import { describe } from "@/server/core/wording";
import { defineRunTool } from "@/server/tools/tool";
import { Digest, statusLine } from "./digest";
import { descendant, TaskReference } from "./targets";

const RECENT_EVENTS = 100;
const RECENT = 5;

export const checkTask = defineRunTool({
  name: "check_task",
  description: "Shows a subagent's progress, or its outcome.",
  input: z.object({
    task_id: TaskReference,
    offset: z.int().min(0).default(0),
  }),
  async act({ task_id, offset }, context) {
    const { scope } = context;
    const task = await descendant(scope, task_id);
    const digest = new Digest(context);
    await (task.outcome ? digest.tellPart(task, offset) : digest.tell(task));
    const events = task.outcome ? [] : await scope.latestEvents(task, RECENT_EVENTS);
    const evidence = [
      spend(task),
      section(
        "Progress notes",
        events.flatMap((event) => (event.type === "progress.reported" ? [headline(event.text, 500)] : [])),
      ),
      section("Latest steps", events.flatMap(stepLine)),
      section("Messages", (await scope.messagesOf(task)).map(receiptLine)),
    ];
    return digest.say(defuse(evidence.filter(Boolean).join("\n"))).result();
  },
});

export const listActiveTasks = defineRunTool({
  name: "list_active_tasks",
  description: "Lists your live subagents.",
  input: z.object({}),
  act: async (_, { scope }) =>
    (await scope.liveDescendants()).map(statusLine).join("\n") || "You have no live subagents.",
});

function spend({ step, usage }: TaskState): string {
  const cost = usage.costUsd === null ? "cost unknown" : dollars(usage.costUsd);
  return `Spent: ${count(step, "step")}, ${count(usage.inputTokens + usage.outputTokens, "token")}, ${cost}${usage.estimated ? ", partly estimated" : ""}.`;
}

const section = (title: string, lines: string[]): string =>
  lines.length > 0 ? [`${title}:`, ...lines.slice(-RECENT)].join("\n- ") : "";

function stepLine(event: TaskEvent): string[] {
  const callLine = ({ tool, input }: { tool: string; input: string }) => `${tool} ${headline(input, 120)}`;
  if (event.type === "call.observed") return [`Step ${event.step}: ${callLine(event)}`];
  if (event.type !== "reply.recorded") return [];
  const calls = callsOf(event.parts).map(callLine);
  return [
    `Step ${event.step}: ${[headline(textOf(event.parts), 300), ...calls.slice(0, RECENT)].filter(Boolean).join(" | ")}`,
  ];
}

function receiptLine({ author, status, step, ...content }: Message): string {
  return `From ${describe(author)}, ${status}${status === "delivered" ? ` in step ${step}` : ""}: ${headline(briefText(content), 300)}`;
}
