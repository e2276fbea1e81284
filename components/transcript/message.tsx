import { clsx } from "clsx";
import { Reply, Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { AttachmentList } from "@/components/attachments/attachment-list";
import { CommentList } from "@/components/comments/comment-list";
import { isLive } from "@/components/data/board";
import { useByOther, useMe, useWho } from "@/components/data/me";
import { useSendMessage } from "@/components/data/messages";
import { useTask } from "@/components/data/tasks";
import { useWasSentAgain } from "@/components/data/transcript";
import { StandingLabel } from "@/components/navigation/standing-label";
import { Button } from "@/components/ui/button";
import { clockTime, plain } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import { Receipt } from "@/components/ui/receipt";
import type { Attachment } from "@/server/core/attachments";
import { briefText, contentOf } from "@/server/core/message-content";
import type { Message } from "@/server/core/shapes";
import { isBy } from "@/server/core/team";
import type { Author } from "@/server/core/vocabulary";
import { RequestDialog } from "./request-dialog";

type BubbleProps = {
  author: Author;
  at: string;
  text: string;
  attachments?: Attachment[];
  tinted: boolean;
  aside: ReactNode;
  children?: ReactNode;
};

export function Bubble({ author, at, text, attachments, tinted, aside, children }: BubbleProps) {
  const who = useWho();
  return (
    <div className={clsx("rounded-lg px-3 py-2", tinted ? "bg-accent-tint" : "bg-chip")}>
      <div className="flex items-center gap-2 text-meta">
        <span className="truncate font-semibold">{who(author)}</span>
        <time dateTime={at} className="mr-auto text-muted">
          {clockTime(at)}
        </time>
        {aside}
      </div>
      {text && (
        <p className="mt-0.5 max-h-96 overflow-y-auto text-body wrap-anywhere whitespace-pre-wrap">{plain(text)}</p>
      )}
      <AttachmentList attachments={attachments} className="mt-1.5 mb-1" />
      {children}
    </div>
  );
}

export function MessageView({ message }: { message: Message }) {
  const { author, at, text, attachments, status, reason, answerTo, withdrawnBy, hurriedBy, standing } = message;
  const who = useWho();
  const me = useMe();
  const by = useByOther(author);
  if (status === "withdrawn") {
    const words = plain(briefText({ text, comments: message.comments }).slice(0, 300));
    return (
      <>
        <p className="flex items-center gap-x-2 px-2 text-meta text-muted @max-xl:flex-wrap">
          {answerTo ? <Reply /> : <Undo2 />}
          <span className="max-w-1/3 shrink-0 truncate font-medium text-secondary">{who(author)}</span>
          <span className="min-w-16 flex-1 truncate">{answerTo ? words : <s>{words}</s>}</span>
          {standing && <StandingLabel message={message} />}
          <span>
            {answerTo ? "Used as the answer" : `Withdrawn${by(withdrawnBy)}, never read${standing ? " here" : ""}`}
          </span>
        </p>
        <AttachmentList attachments={attachments} compact className="pl-7.5" />
      </>
    );
  }
  const undelivered = status === "undelivered";
  return (
    <Bubble
      author={author}
      at={at}
      text={text}
      attachments={attachments}
      tinted={!undelivered}
      aside={<ReceiptLink message={message} />}
    >
      <CommentList taskId={message.taskId} message={message} />
      {standing && (
        <p className="mt-1 text-meta">
          <StandingLabel message={message} />
        </p>
      )}
      {by(hurriedBy) && <p className="mt-1 text-meta text-secondary">Sent now{by(hurriedBy)}</p>}
      {reason && (
        <div className="mt-1 flex flex-wrap items-center justify-between gap-x-3 gap-y-1 text-meta">
          <p className={undelivered ? "text-red" : "text-secondary"}>{reason}</p>
          {/* A task that starts again gets the standing messages that it missed. */}
          {undelivered && !standing && me.role !== "viewer" && isBy(author, me.id) && <SendAgain message={message} />}
        </div>
      )}
    </Bubble>
  );
}

/** Sends a copy of an undelivered message. The original keeps its receipt. */
function SendAgain({ message }: { message: Message }) {
  const { taskId } = message;
  const task = useTask(taskId);
  const send = useSendMessage(taskId);
  if (useWasSentAgain(message)) return <span className="text-secondary">Sent again</span>;
  if (!task || !(isLive(task) ? task.can.steer : task.can.resume)) return null;
  const continues = !isLive(task);
  return (
    <>
      <Button size="small" busy={send.isPending} onClick={() => send.mutate({ ...contentOf(message), continues })}>
        {continues ? "Continue with it" : "Send again"}
      </Button>
      <ErrorNote error={send.error} className="w-full" />
    </>
  );
}

/** A message's receipt. A click opens the model request that carried the message, where Tiller made that request. */
function ReceiptLink({ message }: { message: Message }) {
  const [open, setOpen] = useState(false);
  const task = useTask(message.taskId);
  if (message.step === null || !task || task.external) return <Receipt message={message} />;
  return (
    <>
      <button
        type="button"
        title="Show the request that carried it"
        className="hover:underline"
        onClick={() => setOpen(true)}
      >
        <Receipt message={message} />
      </button>
      {open && <RequestDialog taskId={message.taskId} step={message.step} onClose={() => setOpen(false)} />}
    </>
  );
}
