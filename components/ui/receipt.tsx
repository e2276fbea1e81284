import { clsx } from "clsx";
import { Check, CheckCheck, CircleQuestionMark, CircleX, Clock, Reply, Undo2 } from "lucide-react";
import type { Message } from "@/server/core/shapes";

type Props = { message: Pick<Message, "status" | "step" | "answerTo"> };

export function Receipt({ message: { status, step, answerTo } }: Props) {
  const { Icon, words } = {
    queued: { Icon: Clock, words: "Queued" },
    sent: { Icon: Check, words: step ? `Sent in step ${step}, no reply yet` : "Handed over, not read yet" },
    delivered: { Icon: CheckCheck, words: `Delivered in step ${step}` },
    withdrawn: answerTo ? { Icon: Reply, words: "Used as the answer" } : { Icon: Undo2, words: "Withdrawn" },
    undelivered: { Icon: CircleX, words: "Not delivered" },
    unconfirmed: { Icon: CircleQuestionMark, words: "Handed over, not confirmed" },
  }[status];
  const colour = status === "delivered" ? "text-accent" : status === "undelivered" ? "text-red" : "text-secondary";
  return (
    <output className={clsx("flex shrink-0 items-center gap-1 text-meta font-medium", colour)}>
      <Icon />
      {words}
    </output>
  );
}
