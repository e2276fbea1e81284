import type { Refusal } from "@/server/core/refusal";
import type { Message } from "@/server/core/shapes";
import { headline } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import type { Timing } from "@/server/core/vocabulary";
import { ApiError, post } from "./http";
import { useOutbox, type Outgoing } from "./outbox";
import { useData } from "./provider";
import { useStored } from "./stored";

const MOST_KEPT = 5;

export type BroadcastOrder = { when: Timing; taskIds: string[] };

type Reply = { items: ({ taskId: string; error?: undefined } | ({ taskId: string } & Refusal))[] };

/** `refusal` says why this task did not take the message. */
export type Recipient = { taskId: string; name: string; refusal?: string };

/** Each recipient's copy of the message has the broadcast's id. `text` is only the start of it. */
export type SentBroadcast = Pick<Message, "id" | "text"> & { recipients: Recipient[] };

/** The latest broadcasts from this browser, oldest first. Each stays, across reloads, until it is dismissed. */
export function useSentBroadcasts() {
  const [broadcasts, update] = useStored<SentBroadcast[]>("broadcasts", []);
  return {
    broadcasts,
    add: (sent: SentBroadcast) => update((all) => [...all.filter(({ id }) => id !== sent.id), sent].slice(-MOST_KEPT)),
    dismiss: (id: string) => update((all) => all.filter((sent) => sent.id !== id)),
  };
}

/** What this browser is writing and sending to the selected tasks. */
export function useBroadcastOutbox() {
  const { live } = useData();
  const { add } = useSentBroadcasts();

  async function deliver(broadcast: Outgoing<BroadcastOrder>): Promise<void> {
    const tasks = live.queries.getQueryData(live.board.queryKey)?.tasks;
    const { items } = await post<Reply>("/broadcasts", broadcast);
    // A conflict means that an earlier try arrived, with another timing.
    const refusals = items.map(({ error }) => (error?.code === "id_conflict" ? undefined : error));
    if (refusals[0] && refusals.every(Boolean)) throw new ApiError(refusals[0]);
    const recipients = items.map(({ taskId }, index) => {
      const task = tasks?.get(taskId);
      return { taskId, name: task ? nameOf(task) : taskId, refusal: refusals[index]?.message };
    });
    add({ id: broadcast.id, text: headline(broadcast.text, 300), recipients });
  }

  return useOutbox("broadcast", deliver);
}
