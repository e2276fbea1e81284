import { LRUCache } from "lru-cache";
import type { TaskEvent } from "@/server/core/events";
import type { TaskState } from "@/server/core/state";
import type { Store } from "@/server/store/store";

/** Long enough for a person to read a preview. A log can be large, so few are kept. */
const KEPT = { max: 4, ttl: 60_000, ttlAutopurge: true };

/**
 * The logs of the tasks that are being rewound. The preview, the check, the finish and the next step each need the whole
 * log. A log only grows, so each of them reads just the events that are new.
 */
export class RecentLogs {
  private readonly logs = new LRUCache<string, TaskEvent[]>(KEPT);

  constructor(private readonly store: Store) {}

  /** The log as it was when the task had this stored state. It is the same array until the log grows. */
  async keep(task: TaskState): Promise<TaskEvent[]> {
    const log = await this.read(task);
    this.logs.set(task.id, log);
    return log;
  }

  /** As `keep`, for the last who needs the log. */
  async take(task: TaskState): Promise<TaskEvent[]> {
    const log = await this.read(task);
    this.logs.delete(task.id);
    return log;
  }

  private async read({ id, seq, createdAt }: TaskState): Promise<TaskEvent[]> {
    const kept = this.logs.get(id);
    // An id can be used again once its run is deleted.
    const known = kept?.[0]?.at === createdAt ? kept : [];
    if (known.length < seq) return known.concat(await this.store.events(id, known.length, seq - known.length));
    return known.length > seq ? known.slice(0, seq) : known;
  }
}
