import { useCan } from "@/components/data/me";
import { useDailyGauge } from "@/components/data/spend";
import { ErrorNote } from "@/components/ui/notice";
import { dollars, marked } from "@/server/core/text";
import { RaiseForm, type AnswerProps } from "./answers";

type Props = AnswerProps & { questionId: string };

/** The daily limit concerns every run, so its card has no control for the one task that carries the question. */
export function DailyLimitAnswers(props: Props) {
  return useCan("owner") ? <Raise {...props} /> : <p className="text-meta text-muted">Only an owner can raise it.</p>;
}

function Raise({ questionId, onAnswer }: Props) {
  const { data: limit, error } = useDailyGauge(questionId);
  return (
    <div className="flex min-h-13 flex-col gap-1.5">
      {limit && (
        <>
          <p className="text-meta text-muted">
            Spent {marked(dollars(limit.spent), limit.estimated)} of {dollars(limit.value)}. Add for today:
          </p>
          <RaiseForm limit={limit} onAnswer={onAnswer} />
        </>
      )}
      <ErrorNote error={error} />
    </div>
  );
}
