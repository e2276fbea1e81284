import { Cell, useCell } from "./cell";
import { newRequestId } from "./http";
import { useStored } from "./stored";

/** A text that has left the box, and that the server has not acknowledged. Sent again under its id, it arrives once. */
export type Outgoing<Order> = Order & { id: string; text: string };

/** After a reload an item is neither sending nor has an error, since nothing is known of it. */
export type OutboxItem<Order> = { item: Outgoing<Order>; sending: boolean; error: Error | null };

type Stored<Order> = {
  text: string;
  /** The send that failed, and whose text came back to the box. */
  attempt?: Outgoing<Order>;
  outgoing?: Outgoing<Order>[];
};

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
function withItem<Order>(stored: Stored<Order>, item: Outgoing<Order>): Stored<Order> {
  const byId = new Map([...(stored.outgoing ?? []), item].map((each) => [each.id, each]));
  return { ...stored, outgoing: [...byId.values()] };
}

function without<Order>(stored: Stored<Order>, id: string): Stored<Order> {
  const others = stored.outgoing?.filter((item) => item.id !== id) ?? [];
  return { ...stored, outgoing: others.length > 0 ? others : undefined };
}

function withText<Order>(stored: Stored<Order>, text: string): Stored<Order> {
  return { ...stored, text, attempt: text ? stored.attempt : undefined };
}

/**
 * A text box, and what has been sent from it. The box empties at once, and its texts go to the server one at a time,
 * in order. Each is kept, across reloads too, until the server has stored it or the person discards it.
 */
export function useOutbox<Order extends object>(name: string, deliver: (item: Outgoing<Order>) => Promise<void>) {
  const [{ text, attempt, outgoing = [] }, update] = useStored<Stored<Order>>(name, { text: "" });
  const states = useCell(progress, (all) => all);
  const repeats = attempt?.text === text;

  function errorOf(id: string): Error | null {
    const state = states.get(id);
    return state instanceof Error ? state : null;
  }

  function discard(id: string): void {
    update((stored) => without(stored, id));
    setProgress(id, null);
  }

  /** Resolves with whether the server took it. */
  async function send(item: Outgoing<Order>): Promise<boolean> {
    setProgress(item.id, "sending");
    update((stored) => withItem(stored, item));
    try {
      await inTurn(name, () => deliver(item));
      discard(item.id);
      return true;
    } catch (error) {
      setProgress(item.id, error as Error);
      return false;
    }
  }

  /** Sends what is in the box. If that fails and nothing has been typed since, the text comes back. */
  async function sendText(order: Order): Promise<void> {
    const item = { ...order, id: repeats ? attempt.id : newRequestId(), text };
    update((stored) => withText(stored, ""));
    if (await send(item)) return;
    update((stored) => {
      const alone = stored.text === "" && stored.outgoing?.every(({ id }) => id === item.id);
      return alone ? { text, attempt: item } : stored;
    });
  }

  return {
    text,
    attempt,
    /** Why the text that is in the box was not sent. */
    error: repeats ? errorOf(attempt.id) : null,
    items: outgoing.map((item): OutboxItem<Order> => ({
      item,
      sending: states.get(item.id) === "sending",
      error: errorOf(item.id),
    })),
    setText: (typed: string) => update((stored) => withText(stored, typed)),
    send,
    sendText,
    discard,
    /** Moves an item that was not sent into the box, which must be empty. */
    takeBack: (item: Outgoing<Order>) =>
      update((stored) => ({ ...without(stored, item.id), text: item.text, attempt: item })),
  };
}

export type Outbox<Order extends object> = ReturnType<typeof useOutbox<Order>>;
