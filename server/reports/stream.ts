import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { StreamFrame } from "@/server/core/frames";
import type { StreamQuery } from "@/server/core/inputs";
import type { TaskState } from "@/server/core/state";
import { privateTo, sees, type Reader } from "@/server/core/team";
import { secondsAfter, type Instant } from "@/server/core/time";
import { summaryOf } from "@/server/core/views";
import type { Bus } from "@/server/live/bus";
import type { Drafts } from "@/server/live/drafts";
import type { Store } from "@/server/store/store";

const TICK_MS = 20;
const PULSE_MS = 10_000;
/** An event gets its time before it commits, so a pulse names a time this much earlier than the present. */
const MARGIN_SECONDS = 10;

type StreamDeps = { store: Store; bus: Bus; drafts: Drafts };

/** A task with events that are still to be sent: those after a number, and not before a time. */
type Backlog = { task: TaskState; after: number; since?: Instant };

/**
 * The events of one task and all under it, or of every task that the reader sees. It only notes which tasks have
 * changed, and reads their events as the client takes them, so a slow client costs no memory and misses nothing.
 */
export async function* streamOf(
  { store, bus, drafts }: StreamDeps,
  reader: Reader,
  top: TaskState | null,
  { since }: StreamQuery,
  signal: AbortSignal,
): AsyncGenerator<StreamFrame> {
  const backlogs = new Map<string, Backlog>();
  let wake = Promise.withResolvers<void>();
  const wakeUp = () => wake.resolve();
  const pulses = setInterval(wakeUp, PULSE_MS);
  const isSeen = (task: TaskState) => sees(reader, privateTo(task));
  let isReplaced = false;
  const stops = [
    bus.subscribeToAll((task, events) => {
      // A new private task can reuse the id of the followed one after that is deleted. Its drafts must not be sent.
      if (!isSeen(task)) return void (isReplaced ||= task.id === top?.id);
      if (top && task.id !== top.id && !task.ancestors.includes(top.id)) return;
      backlogs.set(task.id, { after: task.seq - events.length, ...backlogs.get(task.id), task });
      wakeUp();
    }),
    top ? drafts.follow(top.id, wakeUp) : () => {},
    () => clearInterval(pulses),
  ];
  const stop = () => [...stops, wakeUp].forEach((each) => each());
  signal.addEventListener("abort", stop);

  try {
    for (const task of top ? await store.subtree(top) : since ? await store.changedSince(since) : [])
      if (isSeen(task) && task.updatedAt >= (since ?? ""))
        backlogs.set(task.id, { task, ...backlogs.get(task.id), after: 0, since });
    const readDraft = top && drafts.reader(top.id);
    // The notice of another server's commit can arrive after its events have been read and sent.
    const sent = new LRUCache<string, number>({ max: 10_000 });
    let pulsedAt = 0;
    while (!signal.aborted) {
      wake = Promise.withResolvers();
      const began = new Date();
      const round = [...backlogs.values()];
      backlogs.clear();
      for (const { task, after, ...rest } of round) {
        const key = `${task.id} ${task.createdAt}`;
        const known = Math.max(after, sent.get(key) ?? 0);
        yield* catchUp(store, { task, after: known, ...rest });
        sent.set(key, Math.max(known, task.seq));
      }

      const draft = top && !isReplaced && !backlogs.has(top.id) && readDraft?.();
      if (draft && draft.text.delta) {
        const { step, attempt, text } = draft;
        yield { type: "draft", taskId: top.id, step, attempt, offset: text.offset, text: text.delta };
      }
      if (began.getTime() - pulsedAt >= PULSE_MS / 2) {
        pulsedAt = began.getTime();
        yield { type: "pulse", since: secondsAfter(began.toISOString(), -MARGIN_SECONDS) };
      }
      await wake.promise;
      await sleep(TICK_MS);
    }
  } finally {
    stop();
  }
}

async function* catchUp(store: Store, { task, after, since = "" }: Backlog): AsyncGenerator<StreamFrame> {
  for (let seq = after; seq < task.seq;) {
    const page = (await store.eventPage(task.id, seq)).items.filter((event) => event.seq <= task.seq);
    const events = page.filter(({ at }) => at >= since);
    if (events.length > 0) yield { type: "events", task: summaryOf(task), events };
    // An empty page means that the run has been deleted.
    seq = page.at(-1)?.seq ?? task.seq;
  }
}
