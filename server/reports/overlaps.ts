import { LRUCache } from "lru-cache";
import type { ChangesPort } from "@/server/core/changes";
import type { Overlap } from "@/server/core/shapes";
import type { TaskState } from "@/server/core/state";
import type { Reader } from "@/server/core/team";
import type { Store } from "@/server/store/store";

const LISTED = 1000;

const CACHED_PATHS = 200_000;

const ANSWER_MS = 5000;

/** It differs whenever the task's paths may. A merge or a discard settles its work, and can leave its diff as it was. */
const versionOf = ({ id, createdAt, changes, mergedAt, discardedAt }: TaskState): string =>
  [id, createdAt, changes?.version, mergedAt, discardedAt].join(" ");

/** Finds the files that several live tasks have changed. It spans runs, so it is worked out for each reader, and not stored. */
export class Overlaps {
  private readonly paths = new LRUCache<string, string[], TaskState>({
    maxSize: CACHED_PATHS,
    sizeCalculation: (paths) => paths.length + 10,
    // Nothing is kept of a host that does not answer.
    fetchMethod: async (_, __, { context }) => {
      const paths = await this.changes.paths(context.id, null, AbortSignal.timeout(ANSWER_MS));
      return paths.error ? undefined : paths.value;
    },
    ignoreFetchAbort: true,
  });

  constructor(
    private readonly store: Store,
    private readonly changes: ChangesPort,
  ) {}

  async seenBy(reader: Reader): Promise<Overlap[]> {
    const writers = (await this.store.liveTasks(reader)).filter(({ changes }) => changes?.files);
    const overlaps: Overlap[] = [];
    for (const [workspace, tasks] of Map.groupBy(writers, (task) => task.workspace)) {
      if (tasks.length < 2) continue;
      const changed = await Promise.all(
        tasks.map(async (task) => {
          const paths = await this.paths.fetch(versionOf(task), { context: task });
          return paths?.map((path) => ({ path, id: task.id })) ?? [];
        }),
      );
      for (const [path, each] of Map.groupBy(changed.flat(), (change) => change.path))
        if (each.length > 1) overlaps.push({ workspace, path, taskIds: each.map(({ id }) => id) });
    }
    return overlaps.slice(0, LISTED);
  }
}
