import { z } from "zod";
import { Text } from "@/server/core/inputs";
import { LIMITS } from "@/server/core/limits";
import type { Scope } from "@/server/core/ports";
import { abilitiesOf, authorOf, cancelOf, parentOf, type TaskState } from "@/server/core/state";
import { label, LANDING } from "@/server/core/wording";
import { defineRunTool, must, ToolError, type RunToolContext } from "@/server/tools/tool";
import { descendant, TaskReference } from "./targets";

async function queueFor(reference: string, text: string, { scope, call }: RunToolContext): Promise<string> {
  const id = scope.deriveId(`message ${call.index}`);
  const target = await descendant(scope, reference);
  // A broadcast may name one task twice, by its id and by its name.
  if (target.mail.some((message) => message.id === id)) return `Already queued for ${label(target)}.`;
  const task = must(
    await scope.apply(target, { type: "sendMessage", id, text, when: "next_step", author: authorOf(scope.self()) }),
  );
  const behind = task.questions.length > 0 ? " It waits behind an open question, which it does not answer." : "";
  const { steer } = abilitiesOf(task);
  const late = steer === "step" ? "" : ` It reads messages only ${steer && LANDING[steer]}.`;
  return `Queued for ${label(task)}.${behind}${late}${pauseIn([task])}`;
}

function pauseIn(tasks: TaskState[]): string {
  const paused = tasks.filter(({ pausedBy }) => pausedBy).map(label);
  return paused.length > 0 ? ` That waits until a person resumes ${paused.join(", ")}.` : "";
}

const liveUnder = async (scope: Scope, { id }: TaskState): Promise<TaskState[]> =>
  (await scope.liveDescendants()).filter(({ ancestors }) => ancestors.includes(id));

const goOn = (tasks: TaskState[]): string =>
  tasks.length > 0 ? ` Tiller cannot do that to ${tasks.map(label).join(", ")}, which will go on.` : "";

export const sendMessage = defineRunTool({
  name: "send_message_to_subagent",
  description:
    "Redirects a live subagent without losing its work. It reads the message at its next step, and check_task shows when it has. This does not answer its question.",
  input: z.object({ task_id: TaskReference, message: Text }),
  act: ({ task_id, message }, context) => queueFor(task_id, message, context),
});

export const broadcast = defineRunTool({
  name: "broadcast_to_subagents",
  description: "Sends one message to several subagents, and gives a receipt for each.",
  input: z.object({
    message: Text,
    task_ids: z
      .array(TaskReference)
      .max(LIMITS.tasksInRun)
      .optional()
      .describe("By default, every live one at any depth"),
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
  description: "Starts a finished subagent of yours again in the background, with its whole history and a new message.",
  input: z.object({ task_id: TaskReference, message: Text }),
  async act({ task_id, message }, { scope, call }) {
    const self = scope.self();
    const task = await descendant(scope, task_id);
    if (parentOf(task) !== self.id)
      throw new ToolError(`${label(task)} is not your own subagent. Continue its parent instead.`);
    if (self.wrapUp) throw new ToolError("This task is wrapping up, so it starts no more subagents.");
    // If a person has since continued this task, the cancel was of the whole job, and they have lifted it.
    if (task.outcome && cancelOf(task)?.by.kind === "person" && (self.continuedByPersonAt ?? "") < task.phaseSince) {
      throw new ToolError(`A person cancelled ${label(task)}, so only a person can continue it.`);
    }
    must(
      await scope.apply(task, {
        type: "continue",
        id: scope.deriveId(`message ${call.index}`),
        text: message,
        author: authorOf(self),
      }),
    );
    if (self.pausedBy) await scope.apply(task, { type: "pause", by: self.pausedBy });
    return `${label(task)} is running again. Its outcome will reach you by itself.`;
  },
});

export const softCancelTask = defineRunTool({
  name: "soft_cancel_task",
  description: "Has a subagent finish its step and write up what it has, which becomes its result.",
  input: z.object({ task_id: TaskReference }),
  async act({ task_id }, { scope }) {
    const task = must(
      await scope.apply(await descendant(scope, task_id), { type: "wrapUp", by: authorOf(scope.self()) }),
    );
    const below = await liveUnder(scope, task);
    const unreached = goOn(below.filter(({ wrapUp, ending }) => !wrapUp && !ending));
    return `${label(task)} is wrapping up. Its outcome will reach you by itself.${pauseIn([task, ...below])}${unreached}`;
  },
});

export const answerSubagent = defineRunTool({
  name: "answer_subagent",
  description: "Answers the question that a subagent has asked you.",
  input: z.object({
    task_id: TaskReference,
    answer: Text,
    question_id: z.string().optional().describe("Needed only if it has several open"),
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
    const task = must(
      await scope.apply(await descendant(scope, task_id), { type: "cancel", by: authorOf(scope.self()), reason }),
    );
    const unreached = goOn((await liveUnder(scope, task)).filter(({ ending }) => !ending));
    return `Cancelled ${label(task)}. What it had written will reach you.${unreached}`;
  },
});
