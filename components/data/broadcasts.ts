import { z } from "zod";
import { headline } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import { Timing } from "@/server/core/vocabulary";
import { ApiError, request } from "./http";
import { outboxStorage, useOutbox, type Outgoing } from "./outbox";
import { useData } from "./provider";
import { StoredValue, useStored } from "./stored";

const MOST_KEPT = 5;

/** An earlier release stored a failed send without these, so each has a default. */
const BroadcastOptions = z.object({ when: Timing.default("next_step"), taskIds: z.array(z.string()).default([]) });
type BroadcastOptions = z.infer<typeof BroadcastOptions>;

/** `refusal` says why this task did not take the message. */
const Recipient = z.object({ taskId: z.string(), name: z.string(), refusal: z.string().optional() });
export type Recipient = z.infer<typeof Recipient>;

/** Each recipient's copy of the message has the broadcast's id. `text` is only the start of the message. */
const SentBroadcast = z.object({ id: z.string(), text: z.string(), recipients: z.array(Recipient) });
export type SentBroadcast = z.infer<typeof SentBroadcast>;

const sentBroadcasts = new StoredValue(z.array(SentBroadcast), []);
const storage = outboxStorage(BroadcastOptions);

/** The latest broadcasts from this browser, oldest first. Each stays, across reloads, until it is dismissed. */
export function useSentBroadcasts() {
  const [broadcasts, update] = useStored("broadcasts", sentBroadcasts);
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

  async function deliver(broadcast: Outgoing<BroadcastOptions>): Promise<void> {
    const tasks = live.queries.getQueryData(live.board.queryKey)?.tasks;
    const { items } = await request("POST /broadcasts", { body: broadcast });
    // A conflict means that an earlier try arrived, with another timing.
    const refusals = items.map(({ error }) => (error?.code === "id_conflict" ? undefined : error));
    if (refusals[0] && refusals.every(Boolean)) throw new ApiError(refusals[0]);
    const recipients = items.map(({ taskId }, index) => {
      const task = tasks?.get(taskId);
      return { taskId, name: task ? nameOf(task) : taskId, refusal: refusals[index]?.message };
    });
    add({ id: broadcast.id, text: headline(broadcast.text, 300), recipients });
  }

  return useOutbox("broadcast", storage, deliver);
}
