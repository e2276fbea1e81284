import type { TaskEvent } from "@/server/core/events";
import type { TaskState } from "@/server/core/state";
import type { Store } from "@/server/store/store";

/** Serves one request, which looks at one task's log several times. It reads each event from the store once. */
export class LogReader {
  private log: TaskEvent[] = [];

  constructor(readonly store: Store) {}

  /** The log as it was when the task had this state. It is the same array for as long as the log has not grown. */
  async logOf({ id, seq, createdAt }: TaskState): Promise<TaskEvent[]> {
    // An id can be used again once its run is deleted.
    if (this.log[0]?.at !== createdAt) this.log = [];
    const known = this.log.length;
    if (known < seq) this.log = this.log.concat(await this.store.events(id, known, seq - known));
    return known > seq ? this.log.slice(0, seq) : this.log;
  }
}
