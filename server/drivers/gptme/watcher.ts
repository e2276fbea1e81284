import { basename, dirname } from "node:path";
import { setImmediate as breathe, setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { LIMITS } from "@/server/core/limits";
import type { AdoptionOrder } from "@/server/core/orders";
import type { AdoptedTask, AdoptionPort } from "@/server/core/ports";
import { errorText } from "@/server/core/refusal";
import { cutToBytes, headline } from "@/server/core/text";
import { abilitiesFrom, type Conversation, type Facts } from "./conversation";
import { bookmarkOf, Follower, type Bookmark } from "./follower";
import { cursorAt, readAfter, readFrom } from "./log";
import { Sweep } from "./sweep";

const ROUND_MS = 1000;

export type Needs = { adoption: AdoptionPort; logs(): string | null; mask(text: string): string; log: Logger };

/** Makes a task of each conversation that gptme works on while the server runs. Older ones are left alone. */
export class GptmeWatcher {
  private readonly followed = new Map<string, { task: AdoptedTask; done: Promise<void> }>();
  /** When each task was let go. Its run may be deleted since, and only a later opening brings it back. */
  private readonly letGo = new Map<string, number>();
  private readonly faults = new Map<string, string>();
  private readonly stopped = new AbortController();
  private readonly startedAt = Date.now();
  /** How far back a finished conversation can belong to a run that was live at the start. */
  private horizon = this.startedAt;
  private sweep: Sweep | null = null;
  private watching = Promise.resolve();

  constructor(private readonly needs: Needs) {}

  /** Takes up the tasks that an earlier process left. The folder is searched in the background. */
  async start(): Promise<void> {
    const { adoption } = this.needs;
    for (const { id, createdAt } of await adoption.live()) {
      this.horizon = Math.min(this.horizon, Date.parse(createdAt));
      const found = await adoption.get(id);
      if (!found.error) this.follow(found.value);
    }
    this.watching = this.watch();
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    await this.watching;
    const followed = [...this.followed.values()];
    for (const { task } of followed) task.dispose();
    await Promise.all(followed.map(({ done }) => done));
  }

  private async watch(): Promise<void> {
    const { signal } = this.stopped;
    while (!signal.aborted) {
      const root = this.needs.logs();
      if (root !== this.sweep?.root) this.sweep = root === null ? null : new Sweep(root);
      const { sweep } = this;
      if (sweep) await this.round(sweep).catch((error: unknown) => this.report(sweep.root, error));
      await sleep(ROUND_MS, null, { signal }).catch(() => {});
    }
  }

  private async round(sweep: Sweep): Promise<void> {
    for (const conversation of await sweep.round()) {
      if (this.stopped.signal.aborted) return;
      try {
        const writtenAt = sweep.change(conversation);
        if (writtenAt === undefined) continue;
        if (writtenAt >= this.horizon || conversation.isLive()) await this.consider(conversation, []);
      } catch (error) {
        sweep.forget(conversation.name);
        this.report(conversation.folder, error);
      }
      await breathe();
    }
  }

  /** `below` names the subagents on whose behalf it is considered, since damaged folders can form a circle. */
  private async consider(conversation: Conversation, below: string[]): Promise<void> {
    const { adoption } = this.needs;
    const { taskId, name } = conversation;
    const openedAt = conversation.openedAt();
    if (openedAt === undefined || this.followed.has(taskId) || below.includes(name)) return;
    const facts = conversation.facts();
    if (facts.parent) await this.consider(facts.parent, [...below, name]);
    const known = await adoption.state(taskId);
    const parent = facts.parent && (await adoption.state(facts.parent.taskId));
    if (known) {
      const unread = await readAfter(conversation.log, bookmarkOf(known).cursor);
      if (!unread.some(({ role }) => role !== "system")) return;
    } else if (!parent && !conversation.isLive() && openedAt < (this.letGo.get(taskId) ?? this.startedAt)) return;

    const order = await this.orderFor(conversation, facts);
    if (!order) return;
    let adopted = await adoption.adopt(taskId, { ...order, parentId: parent?.id });
    // gptme knows nothing of a run's limits, so a subagent beyond them is shown by itself.
    if (adopted.error?.code === "limit_reached") adopted = await adoption.adopt(taskId, order);
    if (adopted.error) throw new Error(adopted.error.message);
    this.follow(adopted.value);
  }

  /** Null until the conversation has a prompt. */
  private async orderFor(conversation: Conversation, facts: Facts): Promise<AdoptionOrder | null> {
    const own = (await readFrom(conversation.log, 0)).slice(facts.inherited);
    const first = own.find(({ role, hide }) => role === "user" && !hide);
    if (!first) return null;
    const { folder } = conversation;
    return {
      can: abilitiesFrom(facts),
      session: { folder, cursor: cursorAt(first), ending: "unfinished", written: [] } satisfies Bookmark,
      agent: "gptme",
      name: headline(facts.name, 64),
      prompt: cutToBytes(this.needs.mask(facts.prompt ?? first.content), LIMITS.textBytes),
      model: headline(facts.model ?? "gptme", 200),
      workspace: facts.workspace ?? folder,
      by: { kind: "agent", name: "gptme" },
    };
  }

  private follow(task: AdoptedTask): void {
    const { id } = task.state;
    const follower = new Follower(task, {
      isWatched: ({ folder }) => dirname(folder) === this.needs.logs(),
      mask: (text) => this.needs.mask(text),
      report: ({ folder }, error) => this.report(folder, error),
    });
    const done = follower.run().then(() => {
      this.followed.delete(id);
      this.letGo.set(id, Date.now());
      // It may have been resumed while its task was ending.
      return this.sweep?.forget(basename(bookmarkOf(task.state).folder));
    });
    this.followed.set(id, { task, done });
  }

  /** A fault that lasts is logged once. */
  private report(folder: string, error: unknown): void {
    if (this.faults.get(folder) === errorText(error)) return;
    this.faults.set(folder, errorText(error));
    this.needs.log.error({ err: error, folder }, "A folder of gptme's could not be followed");
  }
}
