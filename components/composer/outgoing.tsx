import { CircleAlert, SendHorizontal } from "lucide-react";
import { useEffect, useEffectEvent } from "react";
import type { Outbox, OutboxItem, Outgoing } from "@/components/data/outbox";
import type { Message } from "@/server/core/views";
import { TrayRow, type Choice } from "./tray";

type Props<Order extends object> = {
  outbox: Outbox<Order>;
  /** Messages that the server is known to have. An acknowledgement can come later than that, or be lost. */
  stored?: Message[];
  /** The name of the button that sends an item again. */
  again: string;
  canEdit: boolean;
  onSendAgain: (item: Outgoing<Order>) => void;
};

/** The texts that have left the box and are not stored yet: on their way, or stopped by an error. */
export function OutgoingList<Order extends object>({ outbox, stored, again, canEdit, onSendAgain }: Props<Order>) {
  const hasArrived = ({ item }: OutboxItem<Order>) => stored?.some(({ id }) => id === item.id);
  const unacknowledged = outbox.items.find((each) => !each.sending && hasArrived(each))?.item.id;
  const forget = useEffectEvent(outbox.discard);
  useEffect(() => {
    if (unacknowledged) forget(unacknowledged);
  }, [unacknowledged]);
  const items = outbox.items.filter((each) => !hasArrived(each));
  if (items.length === 0) return null;

  function choicesFor(item: Outgoing<Order>): Choice[] {
    const edit: Choice = { name: "Edit", look: "quiet", act: () => outbox.takeBack(item) };
    return [
      ...(canEdit && outbox.text === "" ? [edit] : []),
      { name: "Discard", look: "quiet", act: () => outbox.discard(item.id) },
      { name: again, look: "plain", act: () => onSendAgain(item) },
    ];
  }

  return (
    <ul aria-label="Outgoing messages" className="max-h-[22cqh] divide-y overflow-y-auto">
      {items.map(({ item, sending, error }) => (
        <TrayRow
          key={item.id}
          Icon={sending ? SendHorizontal : CircleAlert}
          text={item.text}
          choices={sending ? [] : choicesFor(item)}
          error={error}
        >
          <output>
            {sending ? "Sending…" : error ? "Not sent" : "It may not have arrived. Sent again, it counts once."}
          </output>
        </TrayRow>
      ))}
    </ul>
  );
}
