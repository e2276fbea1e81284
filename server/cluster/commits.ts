import { rootOf } from "@/server/core/state";
import { secondsAfter } from "@/server/core/time";
import type { Bus } from "@/server/live/bus";
import type { Ledger } from "@/server/tasks/ledger";
import { batched, type CommitNotice, type Relay } from "./relay";

const TICK_MS = 10;
/** Covers a slow commit, and clocks that differ. */
const MARGIN_SECONDS = 15;

/**
 * Publishes on this server's bus what the other servers commit. Returns a function, to call at intervals, that finds
 * the commits whose notification was lost.
 */
export function shareCommits(relay: Relay, ledger: Ledger, bus: Bus): () => Promise<void> {
  const own = new Map<string, CommitNotice>();
  const send = batched(TICK_MS, () => {
    relay.send("commits", [...own.values()]);
    own.clear();
  });
  bus.subscribeToOwn((task, events) => {
    if (!own.has(task.id)) own.set(task.id, [task.id, rootOf(task), task.seq - events.length]);
    send();
  });

  /** The tasks whose events are being read. One read covers any number of commits, so a slow server gets no backlog. */
  const reading = new Set<string>();
  const toReadAgain = new Map<string, CommitNotice>();
  async function read(id: string, rootId: string, after: number): Promise<void> {
    if (!bus.hasListeners(id)) return;
    if (reading.has(id)) return void toReadAgain.set(id, [id, rootId, after]);
    reading.add(id);
    await ledger.betweenCommits(id, rootId, () => {}, after).finally(() => reading.delete(id));
    const next = toReadAgain.get(id);
    if (next && toReadAgain.delete(id)) await read(...next);
  }
  relay.on("commits", (commits) => {
    for (const commit of commits) read(...commit).catch(() => {}); // The periodic check reads it later.
  });

  let checkedAt = new Date().toISOString();
  return async () => {
    const now = new Date().toISOString();
    const since = secondsAfter(checkedAt, -MARGIN_SECONDS);
    for (const { id, rootId, seq } of bus.hasListeners() ? await ledger.store.headsSince(since) : []) {
      const known = bus.publishedUpTo(id);
      if (!bus.hasListeners(id) || (known ?? 0) >= seq) continue;
      await read(id, rootId, known ?? (await ledger.store.seqBefore(id, seq, since)));
    }
    checkedAt = now;
  };
}
