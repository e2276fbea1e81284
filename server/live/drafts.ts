import { LRUCache } from "lru-cache";
import type { DraftPatch, LiveOutput } from "@/server/core/frames";
import { applyPatch, patchFrom, type Draft, type DraftKind } from "@/server/core/live";
import type { TaskState } from "@/server/core/state";
import type { Instant } from "@/server/core/time";

const TICK_MS = { shortest: 25, longest: 100, unfollowed: 2000 };

/** A card shows only a reply's last words, and is calmer for changing less often. */
export const CARD_TICK_MS = 500;

/** A transcript on this server, a card on this server, or either on another. */
type FollowerLocation = "here" | "card" | "elsewhere";

/** The replies that are streaming now, and the output of running commands. They live in memory only. */
export class Drafts {
  private readonly drafts = new Map<string, Draft>();
  private readonly outputs = new Map<string, LiveOutput>();
  /** When each task last streamed anything, in milliseconds. */
  private readonly lastStreamedAt = new Map<string, number>();
  private readonly lastStreamedElsewhere = new LRUCache<string, Instant>({ max: 10_000, ttl: 60_000 });
  /** Each task's listeners, with the server that the viewer behind each is connected to. */
  private readonly followers = new Map<string, Map<() => void, FollowerLocation>>();

  /** How many browsers are connected to this server. */
  browsers = 0;

  /** Told of each task that gains a follower on this server. */
  onFollowed: (taskId: string) => void = () => {};

  /** Calls the listener whenever the task's draft or output grows. Returns a function that unsubscribes. */
  follow(taskId: string, listener: () => void, place: FollowerLocation = "here"): () => void {
    const listeners = this.followers.get(taskId) ?? new Map<() => void, FollowerLocation>();
    listeners.set(listener, place);
    this.followers.set(taskId, listeners);
    if (place !== "elsewhere") this.onFollowed(taskId);
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.followers.delete(taskId);
    };
  }

  /** The tasks that are followed on this server. */
  get followed(): string[] {
    return [...this.followers].flatMap(([id, listeners]) =>
      [...listeners.values()].some((place) => place !== "elsewhere") ? id : [],
    );
  }

  has(taskId: string): boolean {
    return this.drafts.has(taskId) || this.outputs.has(taskId);
  }

  /**
   * How often a task's streaming text is sent on. Each tick costs a frame for each viewer, so ticks lengthen with their
   * number.
   */
  tickMsOf(taskId: string): number {
    const listeners = this.followers.get(taskId);
    if (!listeners) return TICK_MS.unfollowed;
    if ([...listeners.values()].every((place) => place === "card")) return CARD_TICK_MS;
    return Math.min(TICK_MS.longest, Math.max(TICK_MS.shortest, this.browsers, this.followers.size));
  }

  append(taskId: string, step: number, attempt: number, kind: DraftKind, delta: string): void {
    let draft = this.drafts.get(taskId);
    if (draft?.step !== step || draft.attempt !== attempt) {
      draft = { step, attempt, text: "", reasoning: "" };
      this.drafts.set(taskId, draft);
    }
    draft[kind] += delta;
    this.notifyFollowers(taskId);
  }

  /** Adds to a draft that streams on another server. False if a patch before it is missing. */
  patch(taskId: string, patch: DraftPatch): boolean {
    const draft = applyPatch(this.drafts.get(taskId) ?? null, patch);
    this.drafts.set(taskId, draft);
    this.notifyFollowers(taskId);
    return patch.text.offset <= draft.text.length && patch.reasoning.offset <= draft.reasoning.length;
  }

  /** What has streamed so far of the reply to a task's present request. */
  textOf({ id, step, attempt }: Pick<TaskState, "id" | "step" | "attempt">): string {
    const draft = this.drafts.get(id);
    return draft?.step === step && draft.attempt === attempt ? draft.text : "";
  }

  showOutput(taskId: string, output: LiveOutput): void {
    this.outputs.set(taskId, output);
    this.notifyFollowers(taskId);
  }

  output(taskId: string): LiveOutput | null {
    return this.outputs.get(taskId) ?? null;
  }

  /** When each task last streamed anything: on any server, or with "here", on this one. */
  lastStreamed(only?: "here"): Record<string, Instant> {
    const own = [...this.lastStreamedAt].map(([id, at]) => [id, new Date(at).toISOString()] as const);
    return Object.fromEntries([...(only ? [] : this.lastStreamedElsewhere), ...own]);
  }

  noteStreamedElsewhere(heard: Record<string, Instant>): void {
    for (const [id, at] of Object.entries(heard)) this.lastStreamedElsewhere.set(id, at);
  }

  /**
   * Drops a task's draft and output once they are out of date: the log has the final text, or the work was cut short.
   */
  prune({ id, phase, claimed }: Pick<TaskState, "id" | "phase" | "claimed">): void {
    if (!claimed) this.lastStreamedAt.delete(id);
    if (!claimed || phase !== "request") this.drafts.delete(id);
    if (!claimed || phase !== "calls") this.outputs.delete(id);
  }

  /**
   * Returns a reader of the task's draft. Its first call returns the whole draft, and each later call what was added
   * since.
   */
  reader(taskId: string): () => DraftPatch | null {
    let read: Draft | null = null;
    return () => {
      const draft = this.drafts.get(taskId);
      const patch = draft ? patchFrom(read, draft) : null;
      read = draft ? { ...draft } : null;
      return patch;
    };
  }

  private notifyFollowers(taskId: string): void {
    this.lastStreamedAt.set(taskId, Date.now());
    for (const listener of this.followers.get(taskId)?.keys() ?? []) listener();
  }
}
