import { clsx } from "clsx";
import { Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useWho } from "@/components/data/me";
import { useTask } from "@/components/data/tasks";
import { clockTime, plain } from "@/components/ui/format";
import { Receipt } from "@/components/ui/receipt";
import type { Message } from "@/server/core/views";
import type { Author } from "@/server/core/vocabulary";
import { RequestDialog } from "./request-dialog";

type BubbleProps = {
  author: Author;
  at: string;
  text: string;
  tinted: boolean;
  aside: ReactNode;
  children?: ReactNode;
};

export function Bubble({ author, at, text, tinted, aside, children }: BubbleProps) {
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
      <p className="mt-0.5 max-h-96 overflow-y-auto text-body wrap-anywhere whitespace-pre-wrap">{plain(text)}</p>
      {children}
    </div>
  );
}

export function MessageView({ message }: { message: Message }) {
  const { author, at, text, status, reason } = message;
  const who = useWho();
  if (status === "withdrawn") {
    return (
      <p className="flex items-center gap-2 px-2 text-meta text-muted">
        <Undo2 />
        <span className="font-medium text-secondary">{who(author)}</span>
        <s className="mr-auto truncate">{plain(text.slice(0, 300))}</s>
        <span className="shrink-0">Withdrawn, never read</span>
      </p>
    );
  }
  return (
    <Bubble
      author={author}
      at={at}
      text={text}
      tinted={status !== "undelivered"}
      aside={<ReceiptLink message={message} />}
    >
      {reason && (
        <p className={clsx("mt-1 text-meta", status === "undelivered" ? "text-red" : "text-secondary")}>{reason}</p>
      )}
    </Bubble>
  );
}

/** The receipt is a claim, and the request is its proof. */
function ReceiptLink({ message }: { message: Message }) {
  const [open, setOpen] = useState(false);
  const task = useTask(message.taskId);
  if (message.step === null || task?.driver !== "model") return <Receipt message={message} />;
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
