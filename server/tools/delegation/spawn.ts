import { z } from "zod";
import type { Agent } from "@/server/core/vocabulary";
import { label } from "@/server/core/wording";
import { unlisted } from "@/server/tools/parameters";
import { defineRunTool, must, type RunToolContext, type Settlement } from "@/server/tools/tool";
import { Digest } from "./digest";
import { agentNamed, Job, JOB_OPTIONS, orderFor } from "./job";

export const SingleJob = Job.extend({
  mode: z.enum(["sync", "async", "auto"]).default("sync"),
  // Hints for `auto`. A model that knows them can as well choose the mode.
  ...unlisted({
    complexity: z.enum(["simple", "moderate", "complex"]).optional(),
    requires_user_context: z.boolean().optional(),
  }),
});
type SingleJob = z.infer<typeof SingleJob>;

function modeFor({ mode, complexity, requires_user_context }: SingleJob, agent: Agent | string): "sync" | "async" {
  if (mode !== "auto") return mode;
  if (typeof agent === "string") return "sync";
  const simple = complexity ? complexity === "simple" : agent.typically.simple;
  return agent.preferredMode ?? (simple || requires_user_context || agent.typically.needsContext ? "sync" : "async");
}

/** Starts one child. A sync call comes here twice: to start it, and once its wait is over. */
export async function startSubagent(
  job: SingleJob,
  agent: Agent | string,
  context: RunToolContext,
): Promise<Settlement> {
  const { scope, call } = context;
  const id = scope.deriveId(String(call.index));
  const child = (await scope.find(id)) ?? must(await scope.spawn(id, call.index, orderFor(job, agent, context)));
  if (!call.woken) {
    if (modeFor(job, agent) === "async")
      return `Started ${label(child)} in the background. Its outcome will reach you by itself.`;
    return {
      type: "awaitTasks",
      call: call.index,
      wait: { taskIds: [id], mode: "all", attentive: false, until: null },
    };
  }
  const digest = new Digest(context);
  if (!child.outcome) {
    const why = call.woken === "finished" ? "A person has started it again." : "A message interrupted this wait.";
    digest.say(`${why} The subagent carries on in the background.`);
  }
  return (await digest.tell(child)).result(child.outcome === "failed" ? "error" : "ok");
}

export const task = defineRunTool({
  name: "task",
  description: [
    "Starts a subagent. description is its whole prompt: it sees your conversation only with include_context.",
    "name works as its task_id. sync waits for the result; async sends it later.",
    "isolation gives it a git checkout, from yours or the last commit, to be merged.",
    "output_schema is a JSON Schema.",
  ].join(" "),
  input: z.object({ subagent_type: z.string(), ...SingleJob.shape, ...JOB_OPTIONS }),
  act: async (job, context) => startSubagent(job, await agentNamed(context, job.subagent_type), context),
});
