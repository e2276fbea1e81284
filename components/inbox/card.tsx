import { clsx } from "clsx";
import { Gauge, Globe, MessageCircleQuestion, RefreshCw, Repeat, ShieldQuestion } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { useCommand } from "@/components/commands/use-command";
import { isLive } from "@/components/data/board";
import { ApiError } from "@/components/data/http";
import { useCan, useMe } from "@/components/data/me";
import { useSendMessage } from "@/components/data/messages";
import { useAnswer, useClosedQuestion, useTakeOver } from "@/components/data/questions";
import { useLineage, useTask } from "@/components/data/tasks";
import { Markdown } from "@/components/markdown/markdown";
import { Crumbs } from "@/components/navigation/crumbs";
import { openTask } from "@/components/navigation/open-task";
import { Age } from "@/components/ui/age";
import { Button } from "@/components/ui/button";
import { sendsOnEnter } from "@/components/ui/keys";
import { ErrorNote } from "@/components/ui/notice";
import { StatusIcon } from "@/components/ui/status-icon";
import { useListedElement, type Elements } from "@/components/ui/use-elements";
import { hostOf } from "@/server/core/approvals";
import type { Answer } from "@/server/core/questions";
import { isBy } from "@/server/core/team";
import { Choices, LimitAnswers } from "./answers";
import { Approval } from "./approval";
import { HowItClosed } from "./closed";
import { OPEN_TASK, PICK_CHOICE } from "./commands";
import { DailyLimitAnswers } from "./daily-limit";
import { RepeatedCalls, StuckAnswers } from "./stuck";
import type { Item } from "./use-items";
import { useSteady } from "./use-steady";

const KINDS = {
  question: { title: "Question", Icon: MessageCircleQuestion },
  approval: { title: "Approval", Icon: ShieldQuestion },
  host: { title: "Network", Icon: Globe },
  stuck: { title: "Stuck", Icon: Repeat },
  limit: { title: "Limit reached", Icon: Gauge },
  daily: { title: "Daily limit reached", Icon: Gauge },
};

const cameLate = (error: Error | null): boolean => error instanceof ApiError && error.code === "question_closed";

type Props = {
  item: Item;
  /** The cards that “Next item” stops at. */
  cards: Elements;
  typed: string;
  onType: (text: string) => void;
  onTyping: (typing: boolean) => void;
  /** Says whether the card must stay when its question closes. */
  onKeep: (stays: boolean) => void;
};

/** A card keeps its text box when its question closes, so that the rest of a sentence still lands in it. */
export function Card({ item, cards, typed, onType, onTyping, onKeep }: Props) {
  const { question, taskId } = item;
  const { repetition } = question;
  const task = useTask(taskId);
  const lineage = useLineage(taskId);
  const answering = useAnswer(question.id);
  const message = useSendMessage(taskId);
  const lostRace = cameLate(answering.error);
  // While its answer is on the way, the card waits to hear whose answer it was that closed the question.
  const open = answering.isPending || (item.open && !lostRace && !answering.isSuccess);
  const closed = useClosedQuestion(question.id, !open);
  const me = useMe();
  const { card, height, dropStrayClick } = useSteady(open);
  const [focused, setFocused] = useState(false);
  const { title, Icon } = KINDS[hostOf(question) ? "host" : question.daily ? "daily" : question.kind];
  const operates = useCan("operator");
  const forPeople = open && question.to === "people";
  const ownAnswer = closed?.answeredBy && isBy(closed.answeredBy, me.id) ? closed.answer : null;
  // The person may also have answered elsewhere, and then keys that they type here must still land in the box.
  const answeredHere = ownAnswer !== null && !answering.isIdle;
  const hasUnsentAnswer = !open && (typed !== "" || (focused && !answeredHere));
  const showsInFull = open || hasUnsentAnswer || lostRace;
  const live = task !== undefined && isLive(task);

  function focus(now: boolean): void {
    setFocused(now);
    onTyping(now);
  }
  function clear(): void {
    onType("");
    focus(false);
  }
  function dismiss(): void {
    clear();
    onKeep(false);
    answering.reset();
  }
  function answer(body: Answer): void {
    if (answering.isPending) return;
    onKeep(true);
    answering.mutate(body, {
      onSuccess: () => body.text === typed && clear(),
      onSettled: (_, error) => onKeep(cameLate(error)),
    });
  }

  useListedElement(cards, showsInFull ? question.id : null, card);
  const hasFocus = () => card.current?.contains(document.activeElement) ?? false;
  const choices = forPeople && operates ? [...new Set(question.choices)] : [];
  function pickChoice(event?: KeyboardEvent): void {
    const text = choices[Number(event?.key) - 1];
    if (text !== undefined && !event?.repeat) answer({ text });
  }
  useCommand(PICK_CHOICE, pickChoice, hasFocus);
  useCommand(
    OPEN_TASK,
    () => openTask({ taskId }),
    () => showsInFull && hasFocus(),
  );

  // If the stored answer is the text in the box, then it did arrive, though its reply was lost or a reload missed it.
  const typedIsAnswer = ownAnswer?.text === typed;
  const forgetTyped = useEffectEvent(() => {
    onType("");
    onTyping(false);
    onKeep(false);
  });
  useEffect(() => {
    if (typedIsAnswer) forgetTyped();
  }, [typedIsAnswer]);

  const box = hasUnsentAnswer
    ? {
        label: "Your unsent answer",
        button: live ? "Send as a message" : "Continue with it",
        send: () => message.mutate({ text: typed, continues: !live }, { onSuccess: dismiss }),
      }
    : question.kind === "approval"
      ? {
          label: "Reason for denying",
          button: "Deny",
          send: () => answer({ decision: "deny", text: typed.trim() ? typed : undefined }),
        }
      : {
          label: repetition
            ? "Tell it what to try"
            : question.choices?.length
              ? "Write another answer"
              : "Write an answer",
          button: repetition ? "Send" : "Answer",
          send: () => answer({ text: typed }),
        };
  const busy = answering.isPending || message.isPending;
  const denies = box.button === "Deny";
  // What a stuck task is told goes as a message, which some agents do not take.
  const takesText = question.kind !== "limit" && (!repetition || Boolean(task?.can.steer));

  return (
    <article
      ref={card}
      aria-label={forPeople ? title : open ? "Question for a parent agent" : "Closed question"}
      aria-busy={busy}
      tabIndex={-1}
      style={{ minHeight: open ? undefined : height }}
      onClickCapture={dropStrayClick}
      className={clsx(
        "flex shrink-0 flex-col gap-1.5 rounded-lg border p-3",
        forPeople || hasUnsentAnswer || lostRace ? "bg-card" : "border-dashed border-edge",
        busy && "[&_button]:cursor-progress",
      )}
    >
      {forPeople && (
        <div className="flex items-center gap-1.5 text-meta">
          <Icon className="text-amber" />
          <h3 className="mr-auto font-medium text-amber">{title}</h3>
          {busy ? (
            <output className="font-medium text-accent">Sending…</output>
          ) : (
            <span className="text-muted">
              waiting <Age since={question.at} />
            </span>
          )}
        </div>
      )}
      {(hasUnsentAnswer || lostRace) && (
        <h3 className="text-meta font-medium text-secondary">
          {lostRace ? "This closed before your answer arrived" : "This closed, and what you typed was not sent"}
        </h3>
      )}
      {showsInFull && !question.daily && (
        <Crumbs tasks={lineage} className="text-meta *:last:font-medium *:last:text-secondary" />
      )}
      {showsInFull && question.kind !== "approval" && (
        <section tabIndex={0} className="max-h-60 overflow-y-auto *:text-ui">
          <Markdown text={question.text} />
        </section>
      )}
      {forPeople && repetition && <RepeatedCalls repetition={repetition} />}
      {forPeople && question.again && (
        <p className="flex gap-1.5 rounded-md bg-amber-tint px-2 py-1.5 text-meta wrap-anywhere text-amber">
          <RefreshCw className="mt-px" />
          {question.again}
        </p>
      )}
      {!open && (
        <HowItClosed
          question={closed}
          className={showsInFull ? "rounded-md bg-chip px-2 py-1.5" : "m-auto text-muted"}
        />
      )}
      {open && !forPeople && <TakeOver id={question.id} since={question.at} />}
      <Choices choices={choices} onAnswer={answer} />
      {forPeople && question.proposal && (
        <Approval question={question} proposal={question.proposal} task={task} onAnswer={answer} />
      )}
      {forPeople && operates && question.limit && (
        <LimitAnswers taskId={taskId} limit={question.limit} onAnswer={answer} />
      )}
      {forPeople && question.daily && <DailyLimitAnswers questionId={question.id} onAnswer={answer} />}
      {forPeople && !operates && !question.daily && (
        <p className="text-meta text-muted">An operator or an owner can answer this.</p>
      )}
      {((forPeople && takesText) || hasUnsentAnswer) && operates && (
        <div className={clsx("mt-auto flex items-end gap-1.5", hasUnsentAnswer && "flex-wrap *:grow")}>
          <textarea
            aria-label={box.label}
            placeholder={`${box.label}…`}
            rows={1}
            value={typed}
            readOnly={busy}
            onChange={(event) => onType(event.target.value)}
            onFocus={() => focus(true)}
            onBlur={() => focus(false)}
            onKeyDown={(event) => {
              if (!sendsOnEnter(event)) return;
              event.preventDefault();
              if (typed.trim() && !hasUnsentAnswer) box.send();
            }}
            className="field field-sizing-content max-h-40 min-h-control resize-none content-center bg-card py-0.5 md:text-meta"
          />
          {(!repetition || typed !== "") && (
            <Button
              look={denies ? "plain" : "tinted"}
              disabled={!denies && !typed.trim()}
              busy={busy}
              onClick={box.send}
            >
              {box.button}
            </Button>
          )}
          {hasUnsentAnswer && <Button onClick={dismiss}>Discard</Button>}
        </div>
      )}
      {forPeople && operates && repetition && task && (
        <StuckAnswers task={task} repetition={repetition} onAnswer={answer} />
      )}
      {lostRace && !hasUnsentAnswer && (
        <Button className="mt-auto" onClick={dismiss}>
          Dismiss
        </Button>
      )}
      <ErrorNote error={open ? answering.error : message.error} />
    </article>
  );
}

function TakeOver({ id, since }: { id: string; since: string }) {
  const takeOver = useTakeOver(id);
  const operates = useCan("operator");
  return (
    <>
      <div className="flex items-center gap-1.5 text-meta text-muted">
        <StatusIcon kind="waiting" />
        <span className="mr-auto">
          Waiting on its parent, <Age since={since} />
        </span>
        {operates && (
          <Button busy={takeOver.isPending} onClick={() => takeOver.mutate()}>
            Take over
          </Button>
        )}
      </div>
      <ErrorNote error={takeOver.error} />
    </>
  );
}
