import { Option } from "commander";
import type { AnswerQuestionBody, Limits, Question } from "tiller-client";
import { connect, findQuestion } from "@/server/cli/connect";
import { describeDecision, describeQuestion } from "@/server/cli/describe";
import { command, limitsIn, optionalTextOf, repeated, textOf, withLimits } from "@/server/cli/input";
import { show, type Format } from "@/server/cli/output";

type Flags = Format & Limits & { allow?: true; deny?: true; rule?: string[]; always?: true; forRun?: true };

export const answer = withLimits(
  command(
    "answer",
    "Answer a question, an approval, a limit or a stuck task",
    `
tiller questions lists them. A question's id starts with its task's, so that
will do where the task has only one open.

Examples:
  tiller answer 3fa8 "Use the staging database."
  tiller answer 3fa8 --allow
  tiller answer 3fa8 --always --for-run
  tiller answer 3fa8 --allow --rule "shell(npm test *)"
  tiller answer 3fa8 --deny "Not on a Friday."
  tiller answer 3fa8 --max-tokens 200000`,
  ),
)
  .argument("<question-id>", "the question")
  .argument("[text...]", "the answer, by default standard input; or the reason for a denial")
  .addOption(new Option("--allow", "let the call run, or a stuck task go on as it is").conflicts("deny"))
  .option("--deny", "do not let it run")
  .option("--rule <rule>", "with --allow: also allow later calls that match. Repeat it for more", repeated)
  .addOption(
    new Option("--always", "allow it, with the rules that the approval suggests")
      .implies({ allow: true })
      .conflicts(["deny", "rule"]),
  )
  .option("--for-run", "the rules hold for this run, and not for good")
  .action(async (id: string, words: string[], flags: Flags) => {
    const tiller = connect();
    const question = await findQuestion(tiller, id);
    const decision = flags.allow ? "allow" : flags.deny ? "deny" : undefined;
    const limits = limitsIn(flags);
    const isUnsaid = { question: false, approval: !decision, limit: !limits, stuck: false }[question.kind];
    if (isUnsaid && question.status === "open")
      throw new Error(`Text alone does not answer this. The task ${describeQuestion(question)}`);
    const needsText = (question.kind === "question" || question.kind === "stuck") && !decision && !limits;
    const text = await (needsText ? textOf(words) : optionalTextOf(words));
    const answered = await tiller.answer(question.id, { text, decision, limits, ...rulesFrom(flags, question) });
    show(flags, answered, decision ? describeDecision(answered) : "Answered");
  });

function rulesFrom({ rule, always, forRun }: Flags, { proposal }: Question): AnswerQuestionBody {
  if (forRun && !rule && !always) throw new Error("--for-run goes with --rule or --always.");
  const ruleScope = forRun && "run";
  if (!always) return { rules: rule, ruleScope };
  // An external agent remembers the answer by itself, for as long as it says.
  if (proposal?.external?.always && !forRun) return { always };
  if (!proposal?.suggestedRules?.length) throw new Error("No rule can allow this. To allow it once, use --allow.");
  return { rules: proposal.suggestedRules, ruleScope };
}
