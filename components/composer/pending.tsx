import { Clock } from "lucide-react";
import { useState } from "react";
import { AttachmentList } from "@/components/attachments/attachment-list";
import { CommentList } from "@/components/comments/comment-list";
import { useDraftComments } from "@/components/data/draft-comments";
import { useByOther, useMe, useWho } from "@/components/data/me";
import { useQueuedMessage } from "@/components/data/messages";
import { StandingLabel } from "@/components/navigation/standing-label";
import { Age } from "@/components/ui/age";
import { ErrorNote } from "@/components/ui/notice";
import { briefText } from "@/server/core/message-content";
import type { Message, TaskSummary } from "@/server/core/shapes";
import { isBy } from "@/server/core/team";
import { QuestionPicker } from "./question-picker";
import { blockingQuestions, TIMINGS, waitsOn } from "./timings";
import { TrayRow, type Choice } from "./tray";
import { hasExtras } from "./use-composer";

type Props = {
  task: TaskSummary;
  canEdit: (message: Message) => boolean;
  onEdit: (message: Message) => void;
  onEndStanding: (message: Message) => void;
};

/** The messages that are stored and not yet in a request. */
export function Pending({ messages, ...shared }: Props & { messages: Message[] }) {
  // The list keeps the error, not the row: a change is usually refused because the message, with its row, has gone.
  const [error, setError] = useState<Error | null>(null);
  return (
    <>
      <ErrorNote error={error} className="px-3 py-1.5" onDismiss={() => setError(null)} />
      {messages.length > 0 && (
        <section aria-label="Pending messages">
          <div className="flex h-7 items-center gap-1.5 border-b px-3 text-muted @max-xl:hidden">
            <h2 className="font-medium text-secondary">Pending</h2>
            <span className="mr-auto">{messages.length}</span>
            {messages.some(shared.canEdit) && "↑ to edit your last message"}
          </div>
          <ul className="max-h-[22cqh] divide-y overflow-y-auto">
            {messages.map((message) => (
              <PendingRow key={message.id} {...shared} message={message} onSettled={setError} />
            ))}
          </ul>
        </section>
      )}
    </>
  );
}

type RowProps = Props & { message: Message; onSettled: (error: Error | null) => void };

function PendingRow({ task, message, canEdit, onEdit, onEndStanding, onSettled }: RowProps) {
  const me = useMe();
  const who = useWho();
  const by = useByOther(message.author);
  const drafts = useDraftComments(task.id);
  const [picking, setPicking] = useState(false);
  const own = isBy(message.author, me.id);
  const queued = useQueuedMessage(
    message,
    onSettled,
    () => own && !message.standing && drafts.restore(message.comments),
  );
  // A standing message is for more tasks than this one, so it answers none of its questions.
  const questions = task.questions.filter(({ kind }) => !message.standing && (kind === "question" || kind === "stuck"));
  const [first, second] = questions;

  const choices: Choice[] = [];
  if (message.status === "queued" && me.role !== "viewer") {
    if (canEdit(message))
      choices.push({
        name: hasExtras(message) ? "Edit the note" : "Edit",
        look: "quiet",
        act: () => onEdit(message),
      });
    if (message.standing && !message.original)
      choices.push({ name: "Withdraw…", look: "quiet", act: () => onEndStanding(message) });
    else
      choices.push({ name: message.original ? "Withdraw this copy" : "Withdraw", look: "quiet", act: queued.withdraw });
    if (own && second) choices.push({ name: "Use as answer…", look: "plain", act: () => setPicking(true) });
    else if (own && first) choices.push({ name: "Use as answer", look: "plain", act: () => queued.answer(first.id) });
    if (task.can.interrupt && blockingQuestions(task).length === 0 && message.when !== "now")
      choices.push({ name: "Send now", look: "plain", act: queued.sendNow });
  }

  return (
    <>
      <TrayRow
        Icon={Clock}
        text={message.text}
        extras={
          <>
            <CommentList taskId={task.id} message={message} compact />
            <AttachmentList attachments={message.attachments} compact className="my-1" />
          </>
        }
        choices={choices}
        busy={queued.busy}
      >
        {message.standing && (
          <>
            <StandingLabel message={message} /> ·{" "}
          </>
        )}
        {(task.can.steer === "step" || message.when === "after_turn") && (
          <span className="@max-xl:hidden">
            <span className="font-medium text-secondary">{TIMINGS[message.when].label}</span>
            {by(message.hurriedBy) && `, set${by(message.hurriedBy)}`} ·{" "}
          </span>
        )}
        <span className={own ? "@max-xl:hidden" : undefined}>{who(message.author)} · </span>
        {message.status === "queued" ? "Queued" : "Handed over"}, {waitsOn(task, message.when)},{" "}
        <Age since={message.at} />
      </TrayRow>
      {picking && (
        <QuestionPicker
          text={briefText(message)}
          questions={questions}
          onPick={(questionId) => {
            setPicking(false);
            queued.answer(questionId);
          }}
          onClose={() => setPicking(false)}
        />
      )}
    </>
  );
}
