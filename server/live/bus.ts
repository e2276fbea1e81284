import { EventEmitter } from "node:events";
import { LRUCache } from "lru-cache";
import type { TaskEvent } from "@/server/core/events";
import type { TaskState } from "@/server/core/state";
import type { Viewer } from "@/server/core/team";

export type Listener = (task: TaskState, events: TaskEvent[]) => void;

/** News for every server that is in no task's log. Another server may miss one. */
export type Announcements = {
  /** These tasks have been deleted. */
  deleted: { ids: string[]; privateTo: string | null };
  /** A credential has ended, or an account has changed. */
  access: null;
  /** All who have a task on their screen through one server. */
  looking: { server: string; looks: [taskId: string, viewer: Viewer][] };
};

/** Tells this process of each commit, in order: at once for its own, and as it learns of them for other servers'. */
export class Bus {
  private readonly byTask = new Map<string, { listeners: Set<Listener>; seq: number | undefined }>();
  private readonly allTaskListeners = new Set<Listener>();
  private readonly ownCommitListeners = new Set<Listener>();
  private readonly published = new LRUCache<string, number>({ max: 20_000 });
  private readonly announcements = new EventEmitter();

  /** Why the latest commit could not be stored, if it could not. */
  outage: string | null = null;

  /** Carries an announcement to the other servers, where there can be any. */
  relay: (topic: keyof Announcements, payload: unknown) => void = () => {};

  constructor() {
    this.on("deleted", ({ ids }) => ids.forEach((id) => this.published.delete(id)));
  }

  publishOwn(task: TaskState, events: TaskEvent[]): void {
    this.publish(task, events);
    for (const listener of this.ownCommitListeners) listener(task, events);
  }

  publish(task: TaskState, events: TaskEvent[]): void {
    const topic = this.byTask.get(task.id);
    if (topic) topic.seq = task.seq;
    if (this.allTaskListeners.size > 0) this.published.set(task.id, task.seq);
    for (const listener of topic?.listeners ?? []) listener(task, events);
    for (const listener of this.allTaskListeners) listener(task, events);
  }

  /** Listens to one task, which the listener may know up to `seq`. Like the next two, it returns the way to stop. */
  subscribe(taskId: string, listener: Listener, seq?: number): () => void {
    const topic = this.byTask.get(taskId) ?? { listeners: new Set(), seq };
    topic.seq ??= seq;
    this.byTask.set(taskId, topic);
    topic.listeners.add(listener);
    return () => {
      if (topic.listeners.delete(listener) && topic.listeners.size === 0) this.byTask.delete(taskId);
    };
  }

  /** Listens to every task on every server. That has this server read what the others commit. */
  subscribeToAll(listener: Listener): () => void {
    this.allTaskListeners.add(listener);
    return () => {
      if (this.allTaskListeners.delete(listener) && this.allTaskListeners.size === 0) this.published.clear();
    };
  }

  /** Listens to this process's commits alone, for what must be done once. */
  subscribeToOwn(listener: Listener): () => void {
    this.ownCommitListeners.add(listener);
    return () => void this.ownCommitListeners.delete(listener);
  }

  /** Whether anything here listens to this task, or with no task, to any. */
  hasListeners(taskId?: string): boolean {
    return (
      this.allTaskListeners.size > 0 || (taskId === undefined ? this.byTask.size > 0 : this.hasTaskListeners(taskId))
    );
  }

  hasTaskListeners(taskId: string): boolean {
    return this.byTask.has(taskId);
  }

  publishedUpTo(taskId: string): number | undefined {
    return this.byTask.get(taskId)?.seq ?? this.published.get(taskId);
  }

  announce<T extends keyof Announcements>(topic: T, payload: Announcements[T]): void {
    this.announceLocally(topic, payload);
    this.relay(topic, payload);
  }

  /** Tells this process alone of an announcement. */
  announceLocally(topic: keyof Announcements, payload: unknown): void {
    this.announcements.emit(topic, payload);
  }

  on<T extends keyof Announcements>(topic: T, listener: (payload: Announcements[T]) => void): void {
    this.announcements.on(topic, listener);
  }
}
