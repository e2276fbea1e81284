import { useEffect, useEffectEvent } from "react";
import { z } from "zod";
import { Cell, useCell } from "./cell";
import { asError, newRequestId } from "./http";
import { StoredValue, useStored } from "./stored";

/** A text that has left the box, and that the server has not acknowledged. Sent again under its id, it arrives once. */
export type Outgoing<Options> = Options & { id: string; text: string };

/** After a reload an item is neither sending nor has an error, since nothing is known of it. */
export type OutboxItem<Options> = { item: Outgoing<Options>; sending: boolean; error: Error | null };

/** The way to store the outboxes whose texts are sent with these options. */
export function outboxStorage<Options>(options: z.ZodType<Options>) {
  const item = options.and(z.object({ id: z.string(), text: z.string() }));
  const box = z.object({
    text: z.string(),
    /** The send that failed, and whose text came back to the box. */
    attempt: item.optional(),
  });
  return { box: new StoredValue(box, { text: "" }), outgoing: new StoredValue(z.array(item), []) };
}

/** How each send from this page is going, by its id. */
const progress = new Cell<ReadonlyMap<string, "sending" | Error>>(new Map());

function setProgress(id: string, state: "sending" | Error | null): void {
  const next = new Map(progress.value);
  if (state) next.set(id, state);
  else next.delete(id);
  progress.set(next);
}

/** The latest send of each outbox that is busy. */
const lastSends = new Map<string, Promise<void>>();

/** Runs a send after the outbox's earlier ones. If one of those fails, this one must not overtake it. */
function inTurn(name: string, deliver: () => Promise<void>): Promise<void> {
  const sent = (lastSends.get(name) ?? Promise.resolve()).then(deliver, () => {
    throw new Error("The one before it was not sent.");
  });
  lastSends.set(name, sent);
  return sent.finally(() => lastSends.get(name) === sent && lastSends.delete(name));
}

/** An item that is sent again keeps its place. */
const withItem = <Options>(items: Outgoing<Options>[], item: Outgoing<Options>): Outgoing<Options>[] => [
  ...new Map([...items, item].map((each) => [each.id, each])).values(),
];

export const useIsSending = (id: string): boolean => useCell(progress, (states) => states.get(id) === "sending");

/** They are stored apart from the box, or another tab that forgets an item would undo the latest keys typed in this one. */
export const useOutgoing = <Options>(name: string, storage: ReturnType<typeof outboxStorage<Options>>) =>
  useStored(`outgoing:${name}`, storage.outgoing);

/**
 * A text box, and what has been sent from it. The box empties at once, and its texts go to the server one at a time,
 * in order. Each is kept, across reloads too, until the server has stored it or the person discards it.
 * `hasArrived` says whether the page has seen an item on the server, which can happen without the reply to its send.
 * `deliver` can call `keep` with an item to which it has added something that must outlast a reload.
 */
export function useOutbox<Options extends object>(
  name: string,
  storage: ReturnType<typeof outboxStorage<Options>>,
  deliver: (item: Outgoing<Options>, keep: (item: Outgoing<Options>) => void) => Promise<void>,
  hasArrived: (item: Outgoing<Options>) => boolean = () => false,
) {
  const [{ text, attempt }, updateBox] = useStored(name, storage.box);
  const [outgoing, updateOutgoing] = useOutgoing(name, storage);
  const states = useCell(progress, (all) => all);
  const repeats = attempt?.text === text;
  const isSending = ({ id }: Outgoing<Options>) => states.get(id) === "sending";

  function errorOf(id: string): Error | null {
    const state = states.get(id);
    return state instanceof Error ? state : null;
  }

  function discard(id: string): void {
    updateOutgoing((items) => items.filter((item) => item.id !== id));
    setProgress(id, null);
  }

  const setText = (typed: string) => updateBox((box) => ({ text: typed, attempt: typed ? box.attempt : undefined }));

  const unacknowledged = [...outgoing, ...(repeats ? [attempt] : [])].find(
    (item) => !isSending(item) && hasArrived(item),
  )?.id;
  const forget = useEffectEvent((id: string) => {
    discard(id);
    if (repeats && attempt.id === id) setText("");
  });
  useEffect(() => {
    if (unacknowledged) forget(unacknowledged);
  }, [unacknowledged]);

  const keep = (item: Outgoing<Options>) => updateOutgoing((items) => withItem(items, item));

  /** Resolves with whether the server took it. */
  async function send(item: Outgoing<Options>): Promise<boolean> {
    setProgress(item.id, "sending");
    keep(item);
    try {
      await inTurn(name, () => deliver(item, keep));
      discard(item.id);
      return true;
    } catch (error) {
      setProgress(item.id, asError(error));
      return false;
    }
  }

  /** Empties the box, and gives its text as an item to send. */
  function takeText(options: Options): Outgoing<Options> {
    const failed = updateBox((box) => box).attempt;
    setText("");
    return { ...options, id: failed?.text === text ? failed.id : newRequestId(), text };
  }

  /** Moves an item that was not sent into the box, unless that has other text. */
  function takeBack(item: Outgoing<Options>): void {
    const box = updateBox((now) => (now.text === "" ? { text: item.text, attempt: item } : now));
    if (box.attempt === item) updateOutgoing((items) => items.filter(({ id }) => id !== item.id));
  }

  /** Sends what is in the box. If that fails and nothing has been typed or sent since, the text comes back. */
  async function sendText(options: Options): Promise<void> {
    const item = takeText(options);
    if (await send(item)) return;
    if (keep(item).length === 1) takeBack(item);
  }

  return {
    text,
    attempt,
    /** Why the text that is in the box was not sent. */
    error: repeats ? errorOf(attempt.id) : null,
    items: outgoing
      .filter((item) => !hasArrived(item))
      .map((item): OutboxItem<Options> => ({ item, sending: isSending(item), error: errorOf(item.id) })),
    setText,
    /** Makes the text in the box a new message, and no longer a repeat of the send that failed. */
    forgetAttempt: () => updateBox((box) => ({ text: box.text })),
    send,
    sendText,
    takeText,
    takeBack,
    discard,
  };
}

export type Outbox<Options extends object> = ReturnType<typeof useOutbox<Options>>;
