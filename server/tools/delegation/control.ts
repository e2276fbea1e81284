import { z } from "zod";
import { Text } from "@/server/core/inputs";
import { authorOf } from "@/server/core/state";
import { label } from "@/server/core/wording";
import { defineMove, must, ToolError } from "@/server/tools/tool";
import { descendant, TaskReference } from "./targets";

export const sendMessage = defineMove({
  name: "send_message_to_subagent",
  description:
    "Redirects a live subagent without losing its work. It reads the message at its next step. This does not answer its question.",
  input: z.object({ task_id: TaskReference, message: Text }),
  async act({ task_id, message }, { scope, call }) {
    const id = scope.deriveId(`message ${call.index}`);
    const command = {
      type: "sendMessage",
      id,
      text: message,
      when: "next_step",
      author: authorOf(scope.self()),
    } as const;
    const task = must(await scope.apply(await descendant(scope, task_id), command));
    const behind = task.questions.length > 0 ? " It waits behind an open question, which it does not answer." : "";
    return `Queued for ${label(task)}.${behind} check_task shows when it is delivered.`;
  },
});

export const answerSubagent = defineMove({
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

export const hardCancelTask = defineMove({
  name: "hard_cancel_task",
  description: "Stops a subagent and all under it at once.",
  input: z.object({ task_id: TaskReference, reason: Text.optional() }),
  async act({ task_id, reason = null }, { scope }) {
    const task = must(
      await scope.apply(await descendant(scope, task_id), { type: "cancel", by: authorOf(scope.self()), reason }),
    );
    return `Cancelled ${label(task)}. What it had written will reach you.`;
  },
});
