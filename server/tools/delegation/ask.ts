import { z } from "zod";
import { Text } from "@/server/core/inputs";
import { addressQuestion } from "@/server/core/readiness";
import { count } from "@/server/core/text";
import { defineRunTool, must } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";

export const askParent = defineRunTool({
  name: "ask_parent",
  description: "Asks whoever gave you the job, and waits. Give the context they need.",
  input: z.object({
    question: Text,
    choices: z.array(z.string().trim().min(1).max(500)).max(10).optional(),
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
  description: "Notes a finding in one line, for whoever watches.",
  input: z.object({ message: Text.max(4000) }),
  async act({ message }, { scope }) {
    must(await scope.apply(scope.self(), { type: "reportProgress", text: message }));
    return "Noted.";
  },
});
