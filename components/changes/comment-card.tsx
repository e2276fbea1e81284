import { clsx } from "clsx";
import { useEffect, useEffectEvent, useRef, type ReactNode, type Ref } from "react";
import { lineName, PlaceName, Quotation } from "@/components/comments/quotation";
import { useCell } from "@/components/data/cell";
import type { TaskComment } from "@/components/data/comments";
import { useDraftComments } from "@/components/data/draft-comments";
import { useWho } from "@/components/data/me";
import { useIsSending } from "@/components/data/outbox";
import { TaskLink } from "@/components/navigation/task-link";
import { Button } from "@/components/ui/button";
import { clockTime, plain } from "@/components/ui/format";
import { Hint } from "@/components/ui/keys";
import { Receipt } from "@/components/ui/receipt";
import { CommentEditor, editDraft, openDraft } from "./comment-editor";

const BADGE = "rounded-sm bg-chip px-1.5 py-0.5 font-medium";

/** A comment that is not under its line quotes it. It is `outdated` if its file no longer has that line. */
export type Standing = "at its line" | "outdated" | "elsewhere";

type Props<Stage = TaskComment["stage"]> = {
  taskId: string;
  comment: TaskComment & { stage: Stage };
  standing: Standing;
  /** The steps that changed its file. */
  steps: number[];
};

export function CommentCard({ comment, ...props }: Props) {
  switch (comment.stage) {
    case "draft":
      return <DraftCard comment={comment} {...props} />;
    case "outgoing":
      return <OutgoingCard comment={comment} {...props} />;
    case "sent":
      return <SentCard comment={comment} {...props} />;
  }
}

type FrameProps = Pick<Props, "comment" | "standing"> & {
  ref?: Ref<HTMLElement>;
  heading: ReactNode;
  aside?: ReactNode;
  children: ReactNode;
};

function Frame({ ref, comment, standing, heading, aside, children }: FrameProps) {
  const isTinted = comment.stage === "sent" && comment.message.status !== "undelivered";
  return (
    <article
      ref={ref}
      aria-label={`Comment on ${lineName(comment)}`}
      className={clsx(
        "max-w-155 rounded-lg border px-3 py-2 font-sans text-ui whitespace-normal text-primary has-[textarea:focus]:border-accent",
        isTinted ? "bg-accent-tint" : "bg-card",
      )}
    >
      <div className="flex min-h-6 flex-wrap items-center gap-x-2 text-meta">
        {heading}
        {standing === "outdated" && <span className={BADGE}>Outdated</span>}
        <span className="ml-auto flex flex-wrap items-center gap-x-1">{aside}</span>
      </div>
      {standing !== "at its line" && (
        <div className="my-1 flex flex-col gap-0.5">
          <p className="text-meta wrap-anywhere text-secondary">
            <PlaceName place={comment} />
          </p>
          <Quotation quote={comment.quote} />
        </div>
      )}
      {children}
    </article>
  );
}

function Words({ text }: { text: string }) {
  return <p className="mt-0.5 text-body wrap-anywhere whitespace-pre-wrap">{plain(text)}</p>;
}

function Unsent({ status }: { status: string }) {
  return (
    <>
      <span className="font-semibold">You</span>
      <span className={BADGE}>{status}</span>
    </>
  );
}

function DraftCard({ taskId, comment, standing }: Props<"draft">) {
  const drafts = useDraftComments(taskId);
  const card = useRef<HTMLElement>(null);
  const { id } = comment;
  const text = drafts.textOf(id);
  const isBlank = text.trim() === "";
  const isBeingWritten = useCell(openDraft, (open) => open === id);
  const isOpen = isBeingWritten || isBlank;

  // A click on the wrong line leaves nothing behind once another line is chosen.
  const dropIfLeftBlank = useEffectEvent(() => isBlank && openDraft.value !== id && drafts.remove([id]));
  useEffect(() => (isBeingWritten ? openDraft.subscribe(dropIfLeftBlank) : undefined), [isBeingWritten]);

  function close(keeps: boolean): void {
    card.current?.closest<HTMLElement>('[tabindex="0"]')?.focus({ preventScroll: true });
    openDraft.set(null);
    if (!keeps) drafts.remove([id]);
  }

  const aside = (
    <>
      <Button look="quiet" size="small" onClick={() => (isOpen ? close(!isBlank) : editDraft(id))}>
        {isOpen ? "Done" : "Edit"} {isOpen && <Hint>↵</Hint>}
      </Button>
      <Button look="quiet" size="small" className="-mr-2" onClick={() => close(false)}>
        Remove
      </Button>
    </>
  );
  return (
    <Frame ref={card} comment={comment} standing={standing} heading={<Unsent status="Not sent yet" />} aside={aside}>
      {isOpen ? (
        <CommentEditor
          draft={comment}
          text={text}
          onChange={(typed) => drafts.setText(id, typed)}
          onDone={() => close(!isBlank)}
        />
      ) : (
        <Words text={text} />
      )}
    </Frame>
  );
}

function OutgoingCard({ comment, standing }: Props<"outgoing">) {
  const status = useIsSending(comment.messageId) ? "Sending…" : "Needs sending again";
  return (
    <Frame comment={comment} standing={standing} heading={<Unsent status={status} />}>
      <Words text={comment.text} />
    </Frame>
  );
}

function SentCard({ taskId, comment, standing, steps }: Props<"sent">) {
  const who = useWho();
  const { message } = comment;
  const readIn = message.status === "delivered" ? message.step : null;
  const changedIn = readIn === null ? undefined : steps.find((step) => step >= readIn);
  const heading = (
    <>
      <span className="truncate font-semibold">{who(message.author)}</span>
      <time dateTime={message.at} className="text-muted">
        {clockTime(message.at)}
      </time>
    </>
  );
  const aside = (
    <>
      <Receipt message={message} />
      {changedIn !== undefined && (
        <TaskLink taskId={taskId} step={changedIn} className="text-secondary hover:underline">
          · changed in step {changedIn}
        </TaskLink>
      )}
    </>
  );
  return (
    <Frame comment={comment} standing={standing} heading={heading} aside={aside}>
      <Words text={comment.text} />
    </Frame>
  );
}
