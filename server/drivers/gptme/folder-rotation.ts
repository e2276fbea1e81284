import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { Conversation } from "./conversation";
import { statOf, versionOf } from "./files";

const RECENT_COUNT = 50;
const ROTATION_COUNT = 200;

/** A folder's modification time is too coarse to tell apart two changes that are this close. */
const COARSE_MS = 2000;

/**
 * Chooses which conversations to check for changes. Resuming one changes nothing in the logs folder itself, and a file
 * watch on each would exceed the system's limit. So each batch has the new ones, the most recent ones, and the next few
 * of the rest, which keeps its cost fixed.
 */
export class FolderRotation {
  private readonly all = new Map<string, Conversation>();
  private rotation: Conversation[] = [];
  private latest: { conversation: Conversation; at: number }[] = [];
  private readonly versions = new WeakMap<Conversation, string>();
  private listed: string | undefined;

  constructor(readonly root: string) {}

  async nextBatch(): Promise<Conversation[]> {
    const added = await this.list();
    if (this.rotation.length === 0) this.rotation = [...this.all.values()];
    const latest = this.latest.map(({ conversation }) => conversation);
    return [...new Set([...added, ...latest, ...this.rotation.splice(-ROTATION_COUNT)])];
  }

  /** When its log was last written, if that has changed since the last call. */
  newWriteTime(conversation: Conversation): number | undefined {
    const stats = statOf(conversation.log);
    const version = versionOf(stats);
    if (version === this.versions.get(conversation)) return undefined;
    this.versions.set(conversation, version);
    // gptme makes the folder some seconds before the log.
    const at = stats?.mtimeMs ?? statOf(conversation.folder)?.mtimeMs ?? 0;
    if (this.latest.length < RECENT_COUNT || at > (this.latest.at(-1)?.at ?? 0)) {
      const others = this.latest.filter((each) => each.conversation !== conversation);
      this.latest = [{ conversation, at }, ...others].toSorted((a, b) => b.at - a.at).slice(0, RECENT_COUNT);
    }
    return stats?.mtimeMs;
  }

  /** Makes its log count as changed. */
  markChanged(name: string): void {
    const conversation = this.all.get(name);
    if (conversation) this.versions.delete(conversation);
  }

  private async list(): Promise<Conversation[]> {
    const stats = statOf(this.root);
    if (versionOf(stats) === this.listed) return [];
    const isSettled = Math.abs(Date.now() - (stats?.mtimeMs ?? 0)) > COARSE_MS;
    const entries = stats ? await readdir(this.root, { withFileTypes: true }) : [];
    this.listed = isSettled ? versionOf(stats) : undefined;
    const names = new Set(entries.filter((entry) => entry.isDirectory()).map(({ name }) => name));
    for (const name of this.all.keys()) if (!names.has(name)) this.all.delete(name);
    const added = [...names]
      .filter((name) => !this.all.has(name))
      .map((name) => new Conversation(join(this.root, name)));
    for (const conversation of added) this.all.set(conversation.name, conversation);
    return added;
  }
}
