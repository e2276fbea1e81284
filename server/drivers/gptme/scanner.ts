import { basename, dirname } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { LIMITS } from "@/server/core/limits";
import type { AdoptionOrder } from "@/server/core/orders";
import type { AdoptedTask, AdoptionPort } from "@/server/core/ports";
import { errorText } from "@/server/core/refusal";
import { cutToBytes, headline } from "@/server/core/text";
import { abilitiesFrom, type Conversation, type ConversationInfo } from "./conversation";
import { FolderRotation } from "./folder-rotation";
import { bookmarkOf, Follower, type Bookmark } from "./follower";
import { cursorAt, readAfter, readFrom } from "./log";

const ROUND_MS = 1000;

export type GptmeScannerDeps = {
  adoption: AdoptionPort;
  logs(): string | null;
  mask(text: string): string;
  log: Logger;
};

/** Makes a task of each conversation that gptme works on while the server runs. Older ones are left alone. */
export class GptmeScanner {
  private readonly followed = new Map<string, { task: AdoptedTask; done: Promise<void> }>();
  /**
   * When Tiller stopped following each task. Its run may have been deleted since, and must come back only if gptme
   * opens the conversation again.
   */
  private readonly releasedAt = new Map<string, number>();
  private readonly lastErrors = new Map<string, string>();
  private readonly stopped = new AbortController();
  private readonly startedAt = Date.now();
  /**
   * A finished conversation that was last written before this time cannot belong to a run that was live when the server
   * started.
   */
  private oldestRelevantMs = this.startedAt;
  private folders: FolderRotation | null = null;
  private scanning = Promise.resolve();

  constructor(private readonly deps: GptmeScannerDeps) {}

  /** Takes up the tasks that an earlier process left. The folder is searched in the background. */
  async start(): Promise<void> {
    const { adoption } = this.deps;
    for (const { id, createdAt } of await adoption.live()) {
      this.oldestRelevantMs = Math.min(this.oldestRelevantMs, Date.parse(createdAt));
      const found = await adoption.get(id);
      if (!found.error) this.follow(found.value);
    }
    this.scanning = this.scanForever();
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    await this.scanning;
    const followed = [...this.followed.values()];
    for (const { task } of followed) task.dispose();
    await Promise.all(followed.map(({ done }) => done));
  }

  private async scanForever(): Promise<void> {
    const { signal } = this.stopped;
    while (!signal.aborted) {
      const root = this.deps.logs();
      if (root !== this.folders?.root) this.folders = root === null ? null : new FolderRotation(root);
      const { folders } = this;
      if (folders) await this.round(folders).catch((error: unknown) => this.report(folders.root, error));
      await sleep(ROUND_MS, null, { signal }).catch(() => {});
    }
  }

  private async round(folders: FolderRotation): Promise<void> {
    for (const conversation of await folders.nextBatch()) {
      if (this.stopped.signal.aborted) return;
      try {
        const writtenAt = folders.newWriteTime(conversation);
        if (writtenAt === undefined) continue;
        if (writtenAt >= this.oldestRelevantMs || conversation.isLive()) await this.adoptIfActive(conversation, []);
      } catch (error) {
        folders.markChanged(conversation.name);
        this.report(conversation.folder, error);
      }
      await nextTurn();
    }
  }

  /**
   * Makes a task of a conversation that gptme has worked on, after doing so for its parent. `descendants` lists the
   * subagents that led here, since damaged folders can form a cycle.
   */
  private async adoptIfActive(conversation: Conversation, descendants: string[]): Promise<void> {
    const { adoption } = this.deps;
    const { taskId, name } = conversation;
    const openedAt = conversation.openedAt();
    if (openedAt === undefined || this.followed.has(taskId) || descendants.includes(name)) return;
    const info = conversation.readInfo();
    if (info.parent) await this.adoptIfActive(info.parent, [...descendants, name]);
    const known = await adoption.state(taskId);
    const parent = info.parent && (await adoption.state(info.parent.taskId));
    if (known) {
      const unread = await readAfter(conversation.log, bookmarkOf(known).cursor);
      if (!unread.some(({ role }) => role !== "system")) return;
    } else if (!parent && !conversation.isLive() && openedAt < (this.releasedAt.get(taskId) ?? this.startedAt)) return;

    const order = await this.orderFor(conversation, info);
    if (!order) return;
    let adopted = await adoption.adopt(taskId, { ...order, parentId: parent?.id });
    // gptme knows nothing of a run's limits, so a subagent beyond them is shown by itself.
    if (adopted.error?.code === "limit_reached") adopted = await adoption.adopt(taskId, order);
    if (adopted.error) throw new Error(adopted.error.message);
    this.follow(adopted.value);
  }

  /** Null until the conversation has a prompt. */
  private async orderFor(conversation: Conversation, info: ConversationInfo): Promise<AdoptionOrder | null> {
    const own = (await readFrom(conversation.log, 0)).slice(info.inherited);
    const first = own.find(({ role, hide }) => role === "user" && !hide);
    if (!first) return null;
    const { folder } = conversation;
    return {
      can: abilitiesFrom(info),
      session: { folder, cursor: cursorAt(first), ending: "unfinished", written: [] } satisfies Bookmark,
      agent: "gptme",
      name: headline(info.name, 64),
      prompt: cutToBytes(this.deps.mask(info.prompt ?? first.content), LIMITS.textBytes),
      model: headline(info.model ?? "gptme", 200),
      workspace: info.workspace ?? folder,
      by: { kind: "agent", name: "gptme" },
    };
  }

  private follow(task: AdoptedTask): void {
    const { id } = task.state;
    const follower = new Follower(task, {
      isWatched: ({ folder }) => dirname(folder) === this.deps.logs(),
      mask: (text) => this.deps.mask(text),
      report: ({ folder }, error) => this.report(folder, error),
    });
    const done = follower.run().then(() => {
      this.followed.delete(id);
      this.releasedAt.set(id, Date.now());
      // It may have been resumed while its task was ending.
      return this.folders?.markChanged(basename(bookmarkOf(task.state).folder));
    });
    this.followed.set(id, { task, done });
  }

  /** Logs an error, unless it is the same as the folder's last one. */
  private report(folder: string, error: unknown): void {
    if (this.lastErrors.get(folder) === errorText(error)) return;
    this.lastErrors.set(folder, errorText(error));
    this.deps.log.error({ err: error, folder }, "A folder of gptme's could not be followed");
  }
}
