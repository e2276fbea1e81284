import { clsx } from "clsx";
import { Check, Gauge, MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import { useState } from "react";
import { isLive } from "@/components/data/board";
import { useAction, useTakeOver } from "@/components/data/commands";
import { useLineage, useTask } from "@/components/data/tasks";
import { Age } from "@/components/ui/age";
import { Button } from "@/components/ui/button";
import { Crumbs } from "@/components/ui/crumbs";
import { plain } from "@/components/ui/format";
import { taskPath } from "@/components/ui/link";
import { ErrorNote } from "@/components/ui/notice";
import { StatusIcon } from "@/components/ui/status-icon";
import type { Answer } from "@/server/core/vocabulary";
import { ApprovalAnswers, LimitAnswers, QuestionAnswers } from "./answers";
import type { Item } from "./use-items";

const KINDS = {
  question: { title: "Question", Icon: MessageCircleQuestion },
  approval: { title: "Approval", Icon: ShieldQuestion },
  limit: { title: "Limit reached", Icon: Gauge },
};

type Props = { item: Item; typed: string; onType: (text: string) => void };

const FRAME = "flex shrink-0 flex-col gap-1.5 rounded-lg border p-3";

function Asking({ item }: { item: Item }) {
  return <p className="max-h-60 overflow-y-auto wrap-anywhere whitespace-pre-wrap">{plain(item.question.text)}</p>;
}

export function Card({ item, typed, onType }: Props) {
  const { question, taskId, open } = item;
  const lineage = useLineage(taskId);
  const action = useAction();
  const [height, setHeight] = useState<number>();
  const { title, Icon } = KINDS[question.kind];

  if (!open && typed && !action.isPending) return <LateCard item={item} typed={typed} onType={onType} />;
  // It keeps its height until the pointer leaves, so that the next card does not slide under it.
  if (!open) {
    return (
      <div style={{ height }} className={clsx(FRAME, "flex-row items-center justify-center border-dashed text-muted")}>
        <Check />
        {action.isIdle || action.isError ? "No longer open" : "Answered"}
      </div>
    );
  }

  const onAnswer = (answer: Answer) =>
    action.mutate(async (actions) => {
      const result = await actions.answerQuestion(question.id, answer);
      if (!result.error) onType("");
      return result;
    });
  const box = { typed, onType, onAnswer };
  return (
    <article
      aria-label={title}
      tabIndex={-1}
      data-card={taskPath(taskId)}
      ref={(card) => void (card && setHeight(card.offsetHeight))}
      className={clsx(FRAME, "bg-card")}
    >
      <div className="flex items-center gap-1.5 text-meta">
        <Icon className="text-amber" />
        <h3 className="mr-auto font-medium text-amber">{title}</h3>
        <span className="text-muted">
          waiting <Age since={question.at} />
        </span>
      </div>
      <Crumbs tasks={lineage} className="text-meta *:last:font-medium *:last:text-secondary" />
      {!question.proposal && <Asking item={item} />}
      <fieldset aria-label="Your answer" disabled={action.isPending} className="mt-0.5 flex min-w-0 flex-col gap-1.5">
        {question.proposal && <ApprovalAnswers proposal={question.proposal} {...box} />}
        {question.limit && <LimitAnswers taskId={taskId} limit={question.limit} onAnswer={onAnswer} />}
        {question.kind === "question" && <QuestionAnswers choices={question.choices} {...box} />}
      </fieldset>
      <ErrorNote error={action.error} />
    </article>
  );
}

/** The question closed while a person was writing their answer. */
function LateCard({ item, typed, onType }: Props) {
  const task = useTask(item.taskId);
  const lineage = useLineage(item.taskId);
  const action = useAction();
  const send = () =>
    action.mutate(async (actions) => {
      const result = await (task && isLive(task)
        ? actions.sendMessage(item.taskId, { text: typed, when: "next_step" })
        : actions.continueTask(item.taskId, { text: typed }));
      if (!result.error) onType("");
      return result;
    });
  return (
    <article aria-label="Closed question" className={clsx(FRAME, "bg-card")}>
      <h3 className="text-meta font-medium text-secondary">This closed before your answer was sent</h3>
      <Crumbs tasks={lineage} className="text-meta" />
      <p className="rounded-md bg-chip px-2 py-1 wrap-anywhere whitespace-pre-wrap">{typed}</p>
      <div className="grid grid-cols-2 gap-1.5">
        <Button look="tinted" disabled={action.isPending} onClick={send}>
          {task && isLive(task) ? "Send as a message" : "Continue with it"}
        </Button>
        <Button onClick={() => onType("")}>Discard</Button>
      </div>
      <ErrorNote error={action.error} />
    </article>
  );
}

export function ParentCard({ item }: { item: Item }) {
  const lineage = useLineage(item.taskId);
  const takeOver = useTakeOver(item.question.id);
  return (
    <article aria-label="Question for a parent agent" className={clsx(FRAME, "border-dashed border-edge")}>
      <div className="flex justify-between gap-2 text-meta text-muted">
        <Crumbs tasks={lineage} className="*:last:font-medium *:last:text-secondary" />
        <Age since={item.question.at} />
      </div>
      <Asking item={item} />
      <div className="flex items-center gap-1.5 text-meta text-muted">
        <StatusIcon kind="waiting" />
        <span className="mr-auto">Waiting on its parent</span>
        <Button onClick={() => takeOver.mutate()}>Take over</Button>
      </div>
      <ErrorNote error={takeOver.error} />
    </article>
  );
}
