import { EventEmitter } from "node:events";
import { LRUCache } from "lru-cache";
import type { ReadMark } from "@/server/core/attention";
import type { TaskEvent } from "@/server/core/events";
import type { TaskState } from "@/server/core/state";
import type { Viewer } from "@/server/core/team";

export type Listener = (task: TaskState, events: TaskEvent[]) => void;

/** What servers tell each other that is in no task's log. A server may miss another's announcement. */
export type Announcements = {
  /** These tasks have been deleted. */
  deleted: { ids: string[]; privateTo: string | null };
  /** A credential has ended, or an account has changed. */
  access: null;
  /** The people, the invitations or the tokens have changed. */
  team: null;
  /** A person has read more. */
  read: { account: string; marks: ReadMark[] };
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

  /** Listens to one task, whose events up to `seq` the listener already has. Returns a function that unsubscribes. */
  subscribe(taskId: string, listener: Listener, seq?: number): () => void {
    const topic = this.byTask.get(taskId) ?? { listeners: new Set(), seq };
    topic.seq ??= seq;
    this.byTask.set(taskId, topic);
    topic.listeners.add(listener);
    return () => {
      if (topic.listeners.delete(listener) && topic.listeners.size === 0) this.byTask.delete(taskId);
    };
  }

  /** Listens to every task on every server. While it does, this server reads every commit that the others make. */
  subscribeToAll(listener: Listener): () => void {
    this.allTaskListeners.add(listener);
    return () => {
      if (this.allTaskListeners.delete(listener) && this.allTaskListeners.size === 0) this.published.clear();
    };
  }

  /** Listens only to this process's commits, for work that only one server should do. */
  subscribeToOwn(listener: Listener): () => void {
    this.ownCommitListeners.add(listener);
    return () => void this.ownCommitListeners.delete(listener);
  }

  /** Whether any listener in this process would be told of this task's commits, or with no id, of any task's. */
  hasListeners(taskId?: string): boolean {
    return (
      this.allTaskListeners.size > 0 || (taskId === undefined ? this.byTask.size > 0 : this.hasTaskListeners(taskId))
    );
  }

  /** Whether this task has listeners of its own, not counting those to every task. */
  hasTaskListeners(taskId: string): boolean {
    return this.byTask.has(taskId);
  }

  /** The sequence number of the task's last event that listeners have, if it is known. */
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
