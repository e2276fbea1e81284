import { clsx } from "clsx";
import { Check, Gauge, MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import { useState } from "react";
import { isLive } from "@/components/data/board";
import { useAction, useTakeOver } from "@/components/data/commands";
import { useCan } from "@/components/data/me";
import { useLineage, useTask } from "@/components/data/tasks";
import { Age } from "@/components/ui/age";
import { Button } from "@/components/ui/button";
import { Crumbs } from "@/components/ui/crumbs";
import { plain } from "@/components/ui/format";
import { sendsOnEnter } from "@/components/ui/keys";
import { taskPath } from "@/components/ui/link";
import { ErrorNote } from "@/components/ui/notice";
import { StatusIcon } from "@/components/ui/status-icon";
import type { Answer } from "@/server/core/vocabulary";
import { ApprovalAnswers, Choices, LimitAnswers } from "./answers";
import type { Item } from "./use-items";
import { useSteady } from "./use-steady";

const KINDS = {
  question: { title: "Question", Icon: MessageCircleQuestion },
  approval: { title: "Approval", Icon: ShieldQuestion },
  limit: { title: "Limit reached", Icon: Gauge },
};

type Props = { item: Item; typed: string; onType: (text: string) => void; onTyping: (typing: boolean) => void };

/** A card keeps its text box when its question closes, so that the rest of a sentence still lands in it. */
export function Card({ item: { question, taskId, open }, typed, onType, onTyping }: Props) {
  const [task, lineage, action] = [useTask(taskId), useLineage(taskId), useAction()];
  const { card, height, dropStrayClick } = useSteady(open);
  const [focused, setFocused] = useState(false);
  const { title, Icon } = KINDS[question.kind];
  const operates = useCan("operator");
  const mine = open && question.to === "people";
  const late = !open && (typed !== "" || focused);
  const live = task !== undefined && isLive(task);

  function focus(now: boolean): void {
    setFocused(now);
    onTyping(now);
  }
  function clear(): void {
    onType("");
    focus(false);
  }
  const perform = (request: Parameters<typeof action.mutate>[0], sendsText: boolean) =>
    action.isPending ||
    action.mutateAsync(request).then(
      () => sendsText && clear(),
      () => {},
    );
  const answer = (body: Answer) =>
    void perform((actions) => actions.answerQuestion(question.id, body), body.text === typed);

  const box = late
    ? {
        label: "Your unsent answer",
        button: live ? "Send as a message" : "Continue with it",
        send: () =>
          void perform(
            (actions) =>
              live
                ? actions.sendMessage(taskId, { text: typed, when: "next_step" })
                : actions.continueTask(taskId, { text: typed }),
            true,
          ),
      }
    : question.kind === "approval"
      ? {
          label: "Reason for denying",
          button: "Deny",
          send: () => answer({ decision: "deny", text: typed.trim() ? typed : undefined }),
        }
      : {
          label: question.choices?.length ? "Write another answer" : "Write an answer",
          button: "Answer",
          send: () => answer({ text: typed }),
        };
  const denies = box.button === "Deny";

  return (
    <article
      ref={card}
      aria-label={mine ? title : open ? "Question for a parent agent" : "Closed question"}
      aria-busy={action.isPending}
      tabIndex={-1}
      data-card={open || late ? taskPath(taskId) : undefined}
      style={{ minHeight: open ? undefined : height }}
      onClickCapture={dropStrayClick}
      className={clsx(
        "flex shrink-0 flex-col gap-1.5 rounded-lg border p-3",
        mine || late ? "bg-card" : "border-dashed border-edge",
      )}
    >
      {mine && (
        <div className="flex items-center gap-1.5 text-meta">
          <Icon className="text-amber" />
          <h3 className="mr-auto font-medium text-amber">{title}</h3>
          <span className="text-muted">
            waiting <Age since={question.at} />
          </span>
        </div>
      )}
      {late && <h3 className="text-meta font-medium text-secondary">This closed, and what you typed was not sent</h3>}
      {open || late ? (
        <Crumbs tasks={lineage} className="text-meta *:last:font-medium *:last:text-secondary" />
      ) : (
        <p className="m-auto flex items-center gap-1.5 text-muted">
          <Check /> {action.isIdle || action.isError ? "No longer open" : "Answered"}
        </p>
      )}
      {(open || late) && question.kind !== "approval" && (
        <p className="max-h-60 overflow-y-auto wrap-anywhere whitespace-pre-wrap">{plain(question.text)}</p>
      )}
      {open && !mine && <TakeOver id={question.id} since={question.at} />}
      {mine && operates && question.choices && <Choices choices={question.choices} onAnswer={answer} />}
      {mine && question.proposal && <ApprovalAnswers proposal={question.proposal} onAnswer={answer} />}
      {mine && operates && question.limit && <LimitAnswers taskId={taskId} limit={question.limit} onAnswer={answer} />}
      {mine && !operates && <p className="text-meta text-muted">An operator or an owner can answer this.</p>}
      {(mine || late) && operates && !question.limit && (
        <div className={clsx("mt-auto flex items-end gap-1.5", late && "flex-wrap *:grow")}>
          <textarea
            aria-label={box.label}
            placeholder={`${box.label}…`}
            rows={1}
            value={typed}
            onChange={(event) => onType(event.target.value)}
            onFocus={() => focus(true)}
            onBlur={() => focus(false)}
            onKeyDown={(event) => {
              if (!sendsOnEnter(event)) return;
              event.preventDefault();
              if (typed.trim() && !late) box.send();
            }}
            className="field field-sizing-content max-h-40 min-h-control resize-none content-center bg-card py-0.5 md:text-meta"
          />
          <Button look={denies ? "plain" : "tinted"} disabled={!denies && !typed.trim()} onClick={box.send}>
            {box.button}
          </Button>
          {late && <Button onClick={clear}>Discard</Button>}
        </div>
      )}
      <ErrorNote error={action.error} />
    </article>
  );
}

function TakeOver({ id, since }: { id: string; since: string }) {
  const [takeOver, operates] = [useTakeOver(id), useCan("operator")];
  return (
    <>
      <div className="flex items-center gap-1.5 text-meta text-muted">
        <StatusIcon kind="waiting" />
        <span className="mr-auto">
          Waiting on its parent, <Age since={since} />
        </span>
        {operates && <Button onClick={() => takeOver.mutate()}>Take over</Button>}
      </div>
      <ErrorNote error={takeOver.error} />
    </>
  );
}
