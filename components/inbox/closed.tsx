import { Check } from "lucide-react";
import { useWho } from "@/components/data/me";
import { plain } from "@/components/ui/format";
import { amount } from "@/server/core/budget";
import type { Question } from "@/server/core/shapes";
import { headline } from "@/server/core/text";

/** What was done about a question, as it reads after the name of whoever did it. */
function describeAnswer({ kind, answer, limit }: Question): string {
  const words = answer?.text && plain(headline(answer.text, 500));
  if (kind === "stuck") return words ? `told it what to try: ${words}` : "let it carry on";
  const raised = limit && answer?.limits?.[limit.name];
  if (raised) return `raised the limit to ${amount(limit.name, raised)}`;
  if (answer?.decision === "allow") return answer.rule || answer.always ? "allowed it, for always" : "allowed it";
  if (answer?.decision === "deny") return words ? `denied it: ${words}` : "denied it";
  return `answered: ${words}`;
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
