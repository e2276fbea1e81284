import { z } from "zod";
import { LIMITS } from "@/server/core/limits";
import { secondsAfter } from "@/server/core/time";
import type { WakeCause } from "@/server/core/vocabulary";
import { defineRunTool } from "@/server/tools/tool";
import { Digest } from "./digest";
import { descendant, TaskReference } from "./targets";

const WHY: Record<WakeCause, string> = {
  finished: "The wait is over.",
  message: "The wait ended early, because you have a message. The subagents carry on.",
  question: "The wait ended early, because a subagent has a question for you. The subagents carry on.",
  timeout: "The wait ran out of time. Nothing was cancelled.",
};

/** Anthropic keeps a prompt in its cache for five minutes. A wait that runs out sooner does not pay for the history again. */
const DEFAULT_SECONDS = 240;

export const waitTasks = defineRunTool({
  name: "wait_tasks",
  description: "Waits for subagents' outcomes. A message or question ends it early.",
  input: z.object({
    task_ids: z.array(TaskReference).min(1).max(LIMITS.tasksInRun),
    timeout: z.number().min(0).max(LIMITS.seconds).default(DEFAULT_SECONDS).describe("Seconds"),
    mode: z.enum(["all", "any"]).default("all"),
  }),
  async act({ task_ids, timeout, mode }, context) {
    const { scope, call } = context;
    const tasks = [];
    for (const reference of task_ids) tasks.push(await descendant(scope, reference));
    const live = tasks.filter((task) => !task.outcome).map((task) => task.id);
    const done = live.length === 0 || (mode === "any" && live.length < tasks.length);
    if (!done && !call.woken) {
      return {
        type: "awaitTasks",
        call: call.index,
        wait: { taskIds: live, mode, attentive: true, until: secondsAfter(scope.now, timeout) },
      };
    }

    for (const { childId } of scope.self().childQuestions) tasks.push(await descendant(scope, childId));
    const digest = new Digest(context).say(WHY[done ? "finished" : (call.woken ?? "finished")]);
    for (const task of new Map(tasks.map((each) => [each.id, each])).values()) await digest.tell(task);
    return digest.result();
  },
});
