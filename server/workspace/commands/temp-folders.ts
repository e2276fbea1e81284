import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { TaskState } from "@/server/core/state";
import { keyOf, namesIn, taskIdIn } from "@/server/workspace/data-files";
import type { Parts } from "@/server/workspace/parts";

/** How often to look for the folders of tasks that have ended on another server. */
const SWEEP_MS = 600_000;

/** The `/tmp` of each live task that has run a command here. It outlasts a restart, and goes when its task ends. */
export class TempFolders {
  private readonly folder: string;
  private readonly keys: Set<string>;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly parts: Parts) {
    this.folder = join(parts.deps.dataFolder, "shell/tmp");
    this.keys = new Set(namesIn(this.folder));
  }

  of(task: TaskState): string {
    const folder = join(this.folder, keyOf(task));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.keys.add(keyOf(task));
    return folder;
  }

  /** Gives the live tasks that have one, which an earlier process has run commands for. */
  start(): Promise<TaskState[]> {
    const { bus, log, ledger } = this.parts.deps;
    bus.subscribeToOwn((task) => task.outcome && void this.remove(keyOf(task)));
    const sweep = () => this.sweep().catch((error: unknown) => log.debug({ err: error }, "The sweep of /tmp failed"));
    if (ledger.store.isShared) this.timer = setInterval(() => void sweep(), SWEEP_MS).unref();
    return this.sweep();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private async sweep(): Promise<TaskState[]> {
    const live: TaskState[] = [];
    for (const key of this.keys) {
      const task = await this.parts.deps.ledger.state(taskIdIn(key));
      if (task && keyOf(task) === key && !task.outcome) live.push(task);
      else await this.remove(key);
    }
    return live;
  }

  private async remove(key: string): Promise<void> {
    if (!this.keys.delete(key)) return;
    await this.parts.trash
      .put(join(this.folder, key))
      .catch((error: unknown) => this.parts.deps.log.error({ err: error }, "A task's /tmp could not be removed"));
  }
}
