import { EventEmitter } from "node:events";
import type { Draft, DraftKind, DraftPatch, LiveOutput } from "@/server/core/live";
import type { TaskState } from "@/server/core/state";
import type { Instant } from "@/server/core/time";

type Entry = { draft: Draft; unsent: Record<DraftKind, string> };

/** The replies that are streaming now. They live in memory only. */
export class Drafts {
  private readonly entries = new Map<string, Entry>();

  private readonly outputs = new Map<string, LiveOutput>();

  /** When each task last streamed anything, in milliseconds. */
  private readonly lastHeard = new Map<string, number>();

  /** Told of each task whose draft grows. */
  onGrowth: (taskId: string) => void = () => {};

  isOnScreen: (taskId: string) => boolean = () => false;

  private readonly followers = new EventEmitter().setMaxListeners(0);

  /** Tells of each growth of one task's draft. Returns the way to stop. */
  follow(taskId: string, listener: () => void): () => void {
    this.followers.on(`task ${taskId}`, listener);
    return () => void this.followers.off(`task ${taskId}`, listener);
  }

  isWatched(taskId: string): boolean {
    return this.isOnScreen(taskId) || this.followers.listenerCount(`task ${taskId}`) > 0;
  }

  append(taskId: string, step: number, attempt: number, kind: DraftKind, delta: string): void {
    let entry = this.entries.get(taskId);
    if (entry?.draft.step !== step || entry.draft.attempt !== attempt) {
      entry = { draft: { step, attempt, text: "", reasoning: "" }, unsent: { text: "", reasoning: "" } };
      this.entries.set(taskId, entry);
    }
    entry.draft[kind] += delta;
    entry.unsent[kind] += delta;
    this.lastHeard.set(taskId, Date.now());
    this.onGrowth(taskId);
    this.followers.emit(`task ${taskId}`);
  }

  showOutput(taskId: string, output: LiveOutput): void {
    this.outputs.set(taskId, output);
    this.lastHeard.set(taskId, Date.now());
    this.onGrowth(taskId);
  }

  output(taskId: string): LiveOutput | null {
    return this.outputs.get(taskId) ?? null;
  }

  heard(): Record<string, Instant> {
    return Object.fromEntries([...this.lastHeard].map(([id, at]) => [id, new Date(at).toISOString()]));
  }

  /** Forgets what the log now holds, or never will. */
  prune({ id, phase, claimed }: TaskState): void {
    if (!claimed) this.lastHeard.delete(id);
    if (!claimed || phase !== "request") this.entries.delete(id);
    if (!claimed || phase !== "calls") this.outputs.delete(id);
  }

  /** The whole draft, for someone who starts to watch. */
  whole(taskId: string): DraftPatch | null {
    const draft = this.entries.get(taskId)?.draft;
    return draft ? patchOf(draft, draft) : null;
  }

  /** What the draft has gained since the last call. */
  takeGrowth(taskId: string): DraftPatch | null {
    const entry = this.entries.get(taskId);
    if (!entry) return null;
    const patch = patchOf(entry.draft, entry.unsent);
    entry.unsent = { text: "", reasoning: "" };
    return patch;
  }
}

function patchOf(draft: Draft, tails: Record<DraftKind, string>): DraftPatch {
  const tail = (kind: DraftKind) => ({ offset: draft[kind].length - tails[kind].length, delta: tails[kind] });
  return { step: draft.step, attempt: draft.attempt, text: tail("text"), reasoning: tail("reasoning") };
}
