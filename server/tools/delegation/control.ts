import { z } from "zod";
import type { SubtreeControl } from "@/server/core/commands";
import { Text } from "@/server/core/inputs";
import { LIMITS } from "@/server/core/limits";
import type { Scope } from "@/server/core/ports";
import type { Result } from "@/server/core/refusal";
import { abilitiesOf, authorOf, cancelOf, isAwaited, parentOf, type TaskState } from "@/server/core/state";
import { refuseNewChild } from "@/server/core/subtree";
import { label, WHEN_READ } from "@/server/core/wording";
import { defineRunTool, must, type RunToolContext } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";
import { descendant, TaskReference } from "./targets";

async function queueFor(
  reference: string,
  text: string,
  { scope, call }: RunToolContext,
  standing?: boolean,
): Promise<string> {
  const id = scope.deriveId(`message ${call.index}`);
  const target = await descendant(scope, reference);
  // A broadcast may name one task twice, by its id and by its name.
  if (target.mail.some((message) => message.id === id)) return `Already queued for ${label(target)}.`;
  const author = authorOf(scope.self());
  const task = must(await scope.apply(target, { type: "sendMessage", id, text, when: "next_step", author, standing }));
  const behind = task.questions.some(isAwaited) ? " It waits behind an open question, which it does not answer." : "";
  const { steer } = abilitiesOf(task);
  const late = steer === "step" ? "" : ` It reads messages only ${steer && WHEN_READ[steer]}.`;
  return `Queued for ${label(task)}.${behind}${late}${pauseIn([task])}`;
}

function pauseIn(tasks: TaskState[]): string {
  const paused = tasks.filter(({ pausedBy }) => pausedBy).map(label);
  return paused.length > 0 ? ` That waits until a person resumes ${paused.join(", ")}.` : "";
}

/** Controls a subagent and all under it, and tells the model what became of that. `done` is for a subagent that took it. */
async function controlSubagent(scope: Scope, task: TaskState, control: SubtreeControl, done: string): Promise<string> {
  const results = must(await scope.control(task, control));
  const errors = new Map(results.map(({ taskId, error }) => [taskId, error]));
  const reached = (await scope.liveDescendants()).filter(({ id, ending }) => errors.has(id) && !ending);
  const goingOn = reached.filter(({ id }) => errors.get(id)).map(label);
  const tookIt = errors.has(task.id) && !errors.get(task.id);
  return [
    tookIt ? done : `That reached only the tasks under ${label(task)}.`,
    pauseIn(reached.filter(({ id }) => !errors.get(id))),
    goingOn.length > 0 ? ` Tiller cannot do that to ${goingOn.join(", ")}, which will go on.` : "",
  ].join("");
}

export const sendMessage = defineRunTool({
  name: "send_message_to_subagent",
  description: "Redirects a live subagent, which keeps its work.",
  input: z.object({
    task_id: TaskReference,
    message: Text,
    standing: z.boolean().optional().describe("Also for all under it, now and later"),
  }),
  act: ({ task_id, message, standing }, context) => queueFor(task_id, message, context, standing),
});

export const broadcast = defineRunTool({
  name: "broadcast_to_subagents",
  description: "Messages several subagents, by default all live ones.",
  input: z.object({
    message: Text,
    task_ids: z.array(TaskReference).max(LIMITS.tasksInRun).optional(),
  }),
  async act({ task_ids, message }, context) {
    const receipts = [];
    for (const reference of task_ids ?? (await context.scope.liveDescendants()).map(({ id }) => id)) {
      const receipt = await queueFor(reference, message, context).catch((error: unknown) => {
        if (error instanceof ToolError) return `Not sent to ${reference}: ${error.message}`;
        throw error;
      });
      receipts.push(receipt);
    }
    return receipts.join("\n") || "You have no live subagents.";
  },
});

export const continueTask = defineRunTool({
  name: "continue_task",
  description: "Restarts a finished subagent in the background, with its history.",
  input: z.object({ task_id: TaskReference, message: Text }),
  async act({ task_id, message }, { scope, call }) {
    const task = await descendant(scope, task_id);
    must(await continueSubagent(scope, task, call.index, message));
    return `${label(task)} is running again. Its outcome will reach you by itself.`;
  },
});

/** Throws the reason, if this agent may not continue that task. */
export function checkMayContinue(self: TaskState, task: TaskState): void {
  if (parentOf(task) !== self.id)
    throw new ToolError(`${label(task)} is not your own subagent. Continue its parent instead.`);
  const refusal = refuseNewChild(self);
  if (refusal) throw new ToolError(refusal.error.message);
  // If a person has since continued this task, the cancel was of the whole job, and they have lifted it.
  if (task.outcome && cancelOf(task)?.by.kind === "person" && (self.continuedByPersonAt ?? "") < task.phaseSince)
    throw new ToolError(`A person cancelled ${label(task)}, so only a person can continue it.`);
}

export function continueSubagent(
  scope: Scope,
  task: TaskState,
  call: number,
  text: string,
): Promise<Result<TaskState>> {
  const self = scope.self();
  checkMayContinue(self, task);
  return scope.apply(task, { type: "continue", id: scope.deriveId(`message ${call}`), text, author: authorOf(self) });
}

export const softCancelTask = defineRunTool({
  name: "soft_cancel_task",
  description: "Has a subagent stop and write up what it has.",
  input: z.object({ task_id: TaskReference }),
  async act({ task_id }, { scope }) {
    const task = await descendant(scope, task_id);
    const done = `${label(task)} is wrapping up. Its outcome will reach you by itself.`;
    return controlSubagent(scope, task, { type: "wrapUp", by: authorOf(scope.self()) }, done);
  },
});

export const answerSubagent = defineRunTool({
  name: "answer_subagent",
  description: "Answers a subagent's question.",
  input: z.object({
    task_id: TaskReference,
    answer: Text,
    question_id: z.string().optional(),
  }),
  async act({ task_id, answer, question_id }, { scope }) {
    const task = await descendant(scope, task_id);
    const open = task.questions.filter(({ id, to }) => (question_id ? id === question_id : to === "parent"));
    const [question] = open;
    if (!question)
      throw new ToolError(
        `${label(task)} has no such question open for you. A person may have answered it, or taken it over.`,
      );
    if (open.length > 1)
      throw new ToolError(`It has several open questions. Give question_id: ${open.map(({ id }) => id).join(", ")}.`);
    must(
      await scope.apply(task, {
        type: "answerQuestion",
        id: question.id,
        answer: { text: answer },
        by: authorOf(scope.self()),
      }),
    );
    return `Answered. ${label(task)} carries on.`;
  },
});

export const hardCancelTask = defineRunTool({
  name: "hard_cancel_task",
  description: "Stops a subagent and all under it at once.",
  input: z.object({ task_id: TaskReference, reason: Text.optional() }),
  async act({ task_id, reason = null }, { scope }) {
    const task = await descendant(scope, task_id);
    const done = `Cancelled ${label(task)}. What it had written will reach you.`;
    return controlSubagent(scope, task, { type: "cancel", by: authorOf(scope.self()), reason }, done);
  },
});
