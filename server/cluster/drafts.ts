import type { DraftPatch } from "@/server/core/frames";
import type { Bus } from "@/server/live/bus";
import type { Drafts } from "@/server/live/drafts";
import { batched, type Relay } from "./relay";

const TICK_MS = 40;
/**
 * A server repeats which tasks it follows every few seconds, so one that has not for this long has stopped following.
 */
const FOLLOW_MS = 10_000;

/**
 * Sends a task's draft to the other servers while it has a viewer there. Returns a function, to call at intervals, that
 * tells them which tasks have viewers here.
 */
export function shareDrafts(relay: Relay, drafts: Drafts, bus: Bus): () => Promise<void> {
  const followedElsewhere = new Map<string, { until: number; read: () => DraftPatch | null; stop: () => void }>();
  /** The drafts that came from another server, which are not passed on. Each is pruned as its task moves on. */
  const received = new Map<string, () => void>();
  const grown = new Set<string>();
  let receiving = false;

  const send = batched(TICK_MS, () => {
    relay.send(
      "drafts",
      [...grown].map((taskId) => ({
        taskId,
        draft: followedElsewhere.get(taskId)?.read() ?? null,
        output: drafts.output(taskId),
      })),
    );
    grown.clear();
  });
  function noteGrowth(id: string): void {
    if (receiving) return;
    grown.add(id);
    send();
  }

  relay.on("following", ({ ids, whole }) => {
    for (const id of ids) {
      const known = followedElsewhere.get(id);
      const stop = known?.stop ?? drafts.follow(id, () => noteGrowth(id), "elsewhere");
      const fromStart = !known || whole.includes(id);
      followedElsewhere.set(id, {
        stop,
        until: Date.now() + FOLLOW_MS,
        read: fromStart ? drafts.reader(id) : known.read,
      });
      if (fromStart && !received.has(id) && drafts.has(id)) noteGrowth(id);
    }
  });

  const askForWhole = (id: string) => relay.send("following", { ids: [id], whole: [id] });
  drafts.onFollowed = askForWhole;
  relay.on("drafts", (updates) => {
    const followed = new Set(drafts.followed);
    receiving = true;
    for (const { taskId, draft, output } of updates.filter((each) => followed.has(each.taskId))) {
      if (!received.has(taskId))
        received.set(
          taskId,
          bus.subscribe(taskId, (task) => drafts.prune(task)),
        );
      if (output) drafts.showOutput(taskId, output);
      if (draft && !drafts.patch(taskId, draft)) askForWhole(taskId);
    }
    receiving = false;
  });
  relay.on("heard", (heard) => drafts.noteStreamedElsewhere(heard));

  return async () => {
    const ids = drafts.followed;
    const heard = drafts.lastStreamed("here");
    if (ids.length > 0) relay.send("following", { ids, whole: [] });
    if (Object.keys(heard).length > 0) relay.send("heard", heard);
    for (const [id, { until, stop }] of followedElsewhere)
      if (until < Date.now() && followedElsewhere.delete(id)) stop();
    for (const [id, stop] of received) {
      if (ids.includes(id)) continue;
      received.delete(id);
      stop();
      // Unless a worker here has the task by now, and so listens to it.
      if (!bus.hasTaskListeners(id)) drafts.prune({ id, phase: "idle", claimed: false });
    }
  };
}
