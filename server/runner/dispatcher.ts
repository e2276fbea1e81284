import PQueue from "p-queue";
import type { TaskState } from "@/server/core/state";

/** What a dispatcher gives tasks to. Neither function rejects. */
export type Consumer = {
  serve(id: string): Promise<void>;
  /** The task can be offered again from now on. An offer made while it was served has been dropped. */
  served(id: string): Promise<void>;
};

/** Decides which process works on which task, and when. A task is with one worker at a time, unless that one is dead. */
export interface Dispatcher {
  /** How many tasks this process works on at once. */
  slots: number;
  start(consumer: Consumer): Promise<void>;
  offer(task: TaskState): void;
  /** Takes no more, and resolves once those that it has taken are served. */
  stop(): Promise<void>;
}

/** At equal priority, a task that has begun goes before one that has not. */
export const rankOf = (task: TaskState): number => task.priority * 2 + (task.epoch > 0 ? 1 : 0);

/** For a server that has its database to itself. */
export class LocalDispatcher implements Dispatcher {
  private readonly queue = new PQueue({ autoStart: false });
  /** The tasks that are queued or being served. */
  private readonly taken = new Set<string>();
  private consumer: Consumer | undefined;

  constructor(slots: number) {
    this.slots = slots;
  }

  get slots(): number {
    return this.queue.concurrency;
  }

  set slots(slots: number) {
    this.queue.concurrency = slots;
  }

  async start(consumer: Consumer): Promise<void> {
    this.consumer = consumer;
    this.queue.start();
  }

  offer(task: TaskState): void {
    const { id } = task;
    if (this.taken.has(id)) return;
    this.taken.add(id);
    const serve = async () => {
      await this.consumer?.serve(id);
      this.taken.delete(id);
      await this.consumer?.served(id);
    };
    void this.queue.add(serve, { priority: rankOf(task) });
  }

  stop(): Promise<void> {
    this.queue.pause();
    return this.queue.onPendingZero();
  }
}
