import { z } from "zod";
import { Text } from "@/server/core/inputs";
import { addressQuestion } from "@/server/core/readiness";
import { count } from "@/server/core/text";
import { defineRunTool, must } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";

export const askParent = defineRunTool({
  name: "ask_parent",
  description:
    "Asks whoever gave you this job, and waits for the answer. Use it for a decision that is not yours to make.",
  input: z.object({
    question: Text.describe("It must make sense to someone who has not read your work"),
    choices: z
      .array(z.string().trim().min(1).max(500))
      .max(10)
      .optional()
      .describe("Likely answers. Another may be given"),
  }),
  async act({ question: text, choices }, { scope, call, agent }) {
    const self = scope.self();
    if (agent.maxQuestions !== null && self.questionsAsked >= agent.maxQuestions) {
      throw new ToolError(
        `You may ask ${count(agent.maxQuestions, "question")} in all. Use your own judgement, and say what you assumed.`,
      );
    }
    const route = addressQuestion("question", self, await scope.parent(), agent.askTimeoutSeconds, scope.now);
    return { type: "ask", question: { kind: "question", text, choices, call: call.index, ...route } };
  },
});

export const reportProgress = defineRunTool({
  name: "report_progress",
  description: "Notes a finding or a change of plan in one line, for whoever watches. It does not wait.",
  input: z.object({ message: Text.max(4000) }),
  async act({ message }, { scope }) {
    must(await scope.apply(scope.self(), { type: "reportProgress", text: message }));
    return "Noted.";
  },
});
