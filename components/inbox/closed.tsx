import { Check } from "lucide-react";
import { useWho } from "@/components/data/me";
import { plain } from "@/components/ui/format";
import { hostOf } from "@/server/core/approvals";
import { amount } from "@/server/core/budget";
import { rulesIn } from "@/server/core/questions";
import type { Question } from "@/server/core/shapes";
import { headline } from "@/server/core/text";

/** What was done about a question, as it reads after the name of whoever did it. */
function describeAnswer(question: Question): string {
  const { kind, answer, answeredBy, limit } = question;
  // The text of a rule's denial is for the model.
  const words = answeredBy?.kind !== "rule" && answer?.text && plain(headline(answer.text, 500));
  if (kind === "stuck") return words ? `told it what to try: ${words}` : "let it carry on";
  if (question.daily) return "raised the daily limit for today";
  const raised = limit && answer?.limits?.[limit.name];
  if (raised) return `raised the limit to ${amount(limit.name, raised)}`;
  if (!answer?.decision) return `answered: ${words}`;
  const host = hostOf(question);
  const what = host && answeredBy?.kind === "person" ? `${host} for this run` : (host ?? "it");
  if (answer.decision === "deny") return words ? `denied ${what}: ${words}` : `denied ${what}`;
  const rules = rulesIn(answer).join(", ");
  if (rules) return `allowed ${rules} ${answer.ruleScope === "run" ? "for this run" : "for good"}`;
  return answer.always ? "allowed it, for always" : `allowed ${what}`;
}

/** Says who answered a question that has closed, and what, or why nobody did. */
export function HowItClosed({ question, className }: { question: Question | undefined; className: string }) {
  const who = useWho();
  const words = question?.answeredBy
    ? `${who(question.answeredBy)} ${describeAnswer(question)}`
    : question?.status === "expired"
      ? "Nobody answered in time"
      : "No longer open";
  return (
    <output className={`flex gap-1.5 ${className}`}>
      <Check className="mt-0.75" />
      <span className="line-clamp-4 wrap-anywhere">{words}</span>
    </output>
  );
}
