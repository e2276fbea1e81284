import type { TaskEvent } from "@/server/core/events";
import type { TaskState } from "@/server/core/state";

export type Listener = (task: TaskState, events: TaskEvent[]) => void;

const EVERY_TASK = Symbol("every task");

/** Tells this process of each commit, in order, straight after it. */
export class Bus {
  private readonly listeners = new Map<string | symbol, Set<Listener>>();

  /** Why the latest commit could not be stored, if it could not. */
  outage: string | null = null;

  /** Told that a run has been deleted. */
  onDeletion: () => void = () => {};

  publish(task: TaskState, events: TaskEvent[]): void {
    for (const topic of [task.id, EVERY_TASK]) {
      for (const listener of this.listeners.get(topic) ?? []) listener(task, events);
    }
  }

  /** Listens to one task, or with null to all. Returns the way to stop. */
  subscribe(taskId: string | null, listener: Listener): () => void {
    const topic = taskId ?? EVERY_TASK;
    const listeners = this.listeners.get(topic) ?? new Set();
    this.listeners.set(topic, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.listeners.delete(topic);
    };
  }
}
