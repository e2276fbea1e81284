import { z } from "zod";
import { Name, Text } from "@/server/core/inputs";
import { label } from "@/server/core/wording";
import { defineMove, must } from "@/server/tools/tool";
import { Digest } from "./digest";

export const task = defineMove({
  name: "task",
  description: "Starts a subagent on a job. Several calls in one reply run side by side.",
  input: z.object({
    description: Text.describe(
      "The subagent's whole prompt. It sees nothing else, so give the goal, the context and what to report",
    ),
    subagent_type: z.string().describe("One of the agents that your instructions list"),
    mode: z
      .enum(["sync", "async"])
      .default("sync")
      .describe("sync waits for the result. async returns at once, and the result comes by itself later"),
    name: Name.optional().describe('A short name, such as "auth-review", that works in place of its id'),
  }),
  async act({ description, subagent_type, mode, name }, { scope, call }) {
    const id = scope.deriveId(String(call.index));
    const child =
      (await scope.find(id)) ??
      must(await scope.spawn(id, call.index, { agent: subagent_type, prompt: description, name }));
    if (mode === "async") return `Started ${label(child)} in the background. Its outcome will reach you by itself.`;
    if (!call.woken)
      return {
        type: "awaitTasks",
        call: call.index,
        wait: { taskIds: [id], mode: "all", attentive: false, until: null },
      };

    const digest = new Digest(scope);
    if (!child.outcome) digest.say("A message interrupted this wait. The subagent carries on in the background.");
    return (await digest.tell(child)).result(child.outcome === "failed" ? "error" : "ok");
  },
});
