import { connect } from "@/server/cli/connect";
import { describeQuestion } from "@/server/cli/describe";
import { command } from "@/server/cli/input";
import { show, type Format } from "@/server/cli/output";

export const questions = command(
  "questions",
  "List the questions, approvals, limits and stuck tasks that wait for you",
  `
Example:
  tiller questions --json | jq -r '.[].id'`,
).action(async (flags: Format) => {
  const open = (await Array.fromAsync(connect().questions({ status: "open" }))).filter(({ to }) => to === "people");
  const text = open.map((question) => `${question.taskId} ${describeQuestion(question)}`).join("\n\n");
  show(flags, open, text || "Nothing needs you.");
});
