import { Mutex } from "async-mutex";
import type { CallWatch } from "@/server/core/ports";
import { folderOf, type TaskState } from "@/server/core/state";
import type { Parts } from "@/server/workspace/parts";
import { beginWatch } from "@/server/workspace/watching";

/**
 * While a task takes no step, its processes' changes are stored after this long, and then after twice as long each
 * time. So a log file that grows for days is not stored thousands of times.
 */
const FIRST_PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 6 * 3600_000;

/**
 * Records what one task's background processes write between calls. One watch stays open while any of them can write.
 * It is split at each new step and before each call that can write, so that each change has its step and its order.
 */
export class BackgroundChanges {
  private readonly lock = new Mutex();
  private watch: CallWatch | undefined;
  private writers = 0;
  private step: number;
  private timer: NodeJS.Timeout | undefined;

  readonly folder: string;

  constructor(
    private readonly parts: Parts,
    task: TaskState,
  ) {
    this.folder = folderOf(task);
    this.step = task.step;
  }

  /** Watches for as long as the work runs. */
  async during<T>(task: TaskState, work: () => Promise<T>): Promise<T> {
    await this.lock.runExclusive(async () => {
      this.watch ??= await beginWatch(this.parts, task, { cause: "command", isBackground: true });
      this.writers += 1;
      this.splitAfter(FIRST_PAUSE_MS);
    });
    try {
      return await work();
    } finally {
      await this.lock.runExclusive(async () => {
        this.writers -= 1;
        if (this.writers > 0) return this.watch?.split(this.step);
        clearTimeout(this.timer);
        await this.watch?.end(this.step);
        this.watch = undefined;
      });
    }
  }

  /** Stores the changes so far. Later ones belong to `step`. */
  split(step = this.step): Promise<void> {
    const ended = this.step;
    this.step = step;
    return this.lock.runExclusive(async () => this.watch?.split(ended));
  }

  follow({ step }: TaskState): void {
    if (step === this.step) return;
    void this.split(step);
    this.splitAfter(FIRST_PAUSE_MS);
  }

  private splitAfter(pauseMs: number): void {
    clearTimeout(this.timer);
    if (this.writers === 0) return;
    this.timer = setTimeout(() => {
      void this.split();
      this.splitAfter(Math.min(2 * pauseMs, LONGEST_PAUSE_MS));
    }, pauseMs).unref();
  }
}
