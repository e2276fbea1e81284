import type { DraftPatch } from "@/server/core/frames";
import type { Bus } from "@/server/live/bus";
import type { Drafts } from "@/server/live/drafts";
import { batched, type Relay } from "./relay";

const TICK_MS = 40;
/** A server says what it follows at each round of its chore, so one that has not for this long has stopped. */
const FOLLOW_MS = 10_000;

/** Sends a draft to the other servers while someone there watches it. Gives the chore that says what is watched here. */
export function shareDrafts(relay: Relay, drafts: Drafts, bus: Bus): () => Promise<void> {
  const wanted = new Map<string, { until: number; read: () => DraftPatch | null; stop: () => void }>();
  /** The drafts that came from another server, which are not passed on. Each is pruned as its task moves on. */
  const foreign = new Map<string, () => void>();
  const grown = new Set<string>();
  let receiving = false;

  const send = batched(TICK_MS, () => {
    relay.send(
      "drafts",
      [...grown].map((taskId) => ({
        taskId,
        draft: wanted.get(taskId)?.read() ?? null,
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
      const known = wanted.get(id);
      const stop = known?.stop ?? drafts.follow(id, () => noteGrowth(id), "elsewhere");
      const afresh = !known || whole.includes(id);
      wanted.set(id, { stop, until: Date.now() + FOLLOW_MS, read: afresh ? drafts.reader(id) : known.read });
      if (afresh && !foreign.has(id) && drafts.has(id)) noteGrowth(id);
    }
  });

  const askForWhole = (id: string) => relay.send("following", { ids: [id], whole: [id] });
  drafts.onFollowed = askForWhole;
  relay.on("drafts", (news) => {
    const followed = new Set(drafts.followed);
    receiving = true;
    for (const { taskId, draft, output } of news.filter((each) => followed.has(each.taskId))) {
      if (!foreign.has(taskId))
        foreign.set(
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
    for (const [id, { until, stop }] of wanted) if (until < Date.now() && wanted.delete(id)) stop();
    for (const [id, stop] of foreign) {
      if (ids.includes(id)) continue;
      foreign.delete(id);
      stop();
      // Unless a worker here has the task by now, and so listens to it.
      if (!bus.hasTaskListeners(id)) drafts.prune({ id, phase: "idle", claimed: false });
    }
  };
}
