import { CircleAlert, SendHorizontal } from "lucide-react";
import type { ReactNode } from "react";
import { UnreachableError } from "@/components/data/http";
import type { Outbox, Outgoing } from "@/components/data/outbox";
import { TrayRow, type Choice } from "./tray";

type Props<Options extends object> = {
  outbox: Outbox<Options>;
  /** The name of the button that sends an item again. */
  again: (item: Outgoing<Options>) => string;
  /** What an item has besides its text. */
  renderExtras?: (item: Outgoing<Options>) => ReactNode;
  onEdit?: (item: Outgoing<Options>) => void;
  onSendAgain: (item: Outgoing<Options>) => void;
};

/** Whether the server refused the text. If the server could not be reached, the text may still have arrived. */
const isRefusal = (error: Error | null): boolean => error !== null && !(error instanceof UnreachableError);

/** The texts that have left the box and are not stored yet: on their way, or stopped by an error. */
export function OutgoingList<Options extends object>({
  outbox,
  again,
  renderExtras,
  onEdit,
  onSendAgain,
}: Props<Options>) {
  const { items } = outbox;
  if (items.length === 0) return null;

  function choicesFor(item: Outgoing<Options>): Choice[] {
    const edit: Choice[] =
      onEdit && outbox.text === "" ? [{ name: "Edit", look: "quiet", act: () => onEdit(item) }] : [];
    return [
      ...edit,
      { name: "Discard", look: "quiet", act: () => outbox.discard(item.id) },
      { name: again(item), look: "plain", act: () => onSendAgain(item) },
    ];
  }

  return (
    <ul aria-label="Outgoing messages" className="max-h-[22cqh] divide-y overflow-y-auto">
      {items.map(({ item, sending, error }) => (
        <TrayRow
          key={item.id}
          Icon={sending ? SendHorizontal : CircleAlert}
          text={item.text}
          extras={renderExtras?.(item)}
          choices={sending ? [] : choicesFor(item)}
          error={error}
        >
          <output>
            {sending
              ? "Sending…"
              : isRefusal(error)
                ? "Not sent"
                : "It may not have arrived. Sent again, it counts once."}
          </output>
        </TrayRow>
      ))}
    </ul>
  );
}
