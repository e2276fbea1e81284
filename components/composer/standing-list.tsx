import { clsx } from "clsx";
import { ChevronRight, Pin } from "lucide-react";
import { z } from "zod";
import { useCan, useWho } from "@/components/data/me";
import { StoredValue, useStored } from "@/components/data/stored";
import { NamedLink } from "@/components/navigation/named-link";
import { briefText } from "@/server/core/message-content";
import type { Message, StandingMessage } from "@/server/core/shapes";
import { tallyOf } from "./standing-receipts";
import { TrayRow } from "./tray";

const storedFold = new StoredValue(z.boolean(), false);

type Props = {
  taskId: string;
  items: StandingMessage[];
  onShowReceipts: (message: Message) => void;
  onWithdraw: (message: Message) => void;
};

/** The standing messages in force on a task: its own, and those of the tasks above it. */
export function StandingList({ taskId, items, onShowReceipts, onWithdraw }: Props) {
  const who = useWho();
  const operates = useCan("operator");
  const [isFolded, setFolded] = useStored("standing-folded", storedFold);
  if (items.length === 0) return null;
  return (
    <section aria-label="Standing messages">
      <h2>
        <button
          type="button"
          aria-expanded={!isFolded}
          onClick={() => setFolded((folded) => !folded)}
          className="flex h-7 w-full items-center gap-1.5 px-3 text-muted hover:text-primary"
        >
          <span className="font-medium text-secondary">Standing</span> <span className="mr-auto">{items.length}</span>
          <ChevronRight className={clsx("size-3!", !isFolded && "rotate-90")} />
        </button>
      </h2>
      <ul hidden={isFolded} className="max-h-[18cqh] divide-y overflow-y-auto border-t">
        {items.map(({ message, receipts }) => (
          <TrayRow
            key={`${message.taskId} ${message.id}`}
            Icon={Pin}
            text={briefText(message)}
            choices={operates ? [{ name: "Withdraw…", look: "quiet", act: () => onWithdraw(message) }] : []}
          >
            {who(message.author)}
            {message.taskId !== taskId && (
              <>
                , to <NamedLink taskId={message.taskId} />
              </>
            )}
            {" · "}
            <button
              type="button"
              title="Show who has read it"
              onClick={() => onShowReceipts(message)}
              className="text-left font-medium text-accent hover:underline"
            >
              {tallyOf(receipts)}
            </button>
          </TrayRow>
        ))}
      </ul>
    </section>
  );
}
