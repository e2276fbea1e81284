import type { AttachedTask } from "./task.js";

export type AskParentInput = { question: string; choices?: string[] };

/** The `ask_parent` tool, in no framework's form. */
export const askParent = {
  name: "ask_parent",
  description:
    "Asks whoever gave you this job, and waits for the answer. Use it for a decision that is not yours to make.",
  schema: {
    type: "object" as const,
    properties: {
      question: { type: "string" as const, description: "It must make sense to someone who has not read your work" },
      choices: { type: "array" as const, items: { type: "string" as const }, description: "Up to 10 likely answers" },
    },
    required: ["question"],
  },
  async run(task: AttachedTask | undefined, { question, choices }: AskParentInput): Promise<string> {
    const answer = await task?.ask(question, { choices });
    return answer ?? "Nobody could be asked. Use your own judgement, and say what you assumed.";
  },
};
