import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { observed, type DriverCommand } from "@/server/core/commands";
import type { Observation } from "@/server/core/observations";
import { ClaimLost, type AdoptedTask } from "@/server/core/ports";
import { errorText } from "@/server/core/refusal";
import { cancelOf, type TaskState } from "@/server/core/state";
import type { Abilities } from "@/server/core/vocabulary";
import { messageForModel } from "@/server/core/wording";
import { takeMail } from "@/server/drivers/external-agent";
import { abilitiesFrom, Conversation, type ConversationInfo } from "./conversation";
import { statOf, versionOf } from "./files";
import { cursorAt, readAfter, type Cursor } from "./log";
import { QueueFile } from "./queue-file";
import { Translation, type ConversationEnd } from "./translate";

const POLL_MS = 200;

/** gptme closes its queue for a moment between two turns too, so a close counts once it has lasted. */
const SETTLE_MS = 500;

const MESSAGES_A_COMMIT = 100;

/**
 * How far Tiller has read a conversation. It is stored in the same commit as what was read, so a restart neither loses
 * nor repeats anything.
 */
export type Bookmark = {
  folder: string;
  cursor: Cursor;
  ending: ConversationEnd;
  /** The ids of the messages that are known to have been written to gptme's queue. */
  written: string[];
};

export const bookmarkOf = (task: TaskState) => task.external?.session as Bookmark;

export type FollowerDeps = {
  isWatched(conversation: Conversation): boolean;
  mask(text: string): string;
  report(conversation: Conversation, error: unknown): void;
};

/**
 * Follows one conversation: it records gptme's log as the task's events, and writes the task's messages and cancel to
 * gptme's files.
 */
export class Follower {
  private readonly conversation: Conversation;
  private readonly queue: QueueFile;
  private readonly control: QueueFile;
  private bookmark: Bookmark;
  private cachedInfo: { at: number | undefined; info: ConversationInfo } | undefined;
  private logVersion = "";
  private pollDelay = new AbortController();

  constructor(
    private readonly task: AdoptedTask,
    private readonly deps: FollowerDeps,
  ) {
    this.bookmark = bookmarkOf(task.state);
    this.conversation = new Conversation(this.bookmark.folder);
    this.queue = new QueueFile(this.conversation, "prompt-queue");
    this.control = new QueueFile(this.conversation, "control");
  }

  /** Returns once the task has ended, or has been released. */
  async run(): Promise<void> {
    const listening = this.wakeOnCommits();
    while (!this.task.stopping && !this.task.state.outcome) {
      this.pollDelay = new AbortController();
      await this.poll().catch((error: unknown) => {
        if (error instanceof ClaimLost) this.task.dispose();
        else this.deps.report(this.conversation, error);
      });
      await sleep(POLL_MS, null, { signal: this.pollDelay.signal }).catch(() => {});
    }
    this.task.dispose();
    await listening;
  }

  private async wakeOnCommits(): Promise<void> {
    while (!this.task.stopping) {
      await this.task.changed();
      this.pollDelay.abort();
    }
  }

  private async poll(): Promise<void> {
    const { conversation, task } = this;
    if (!this.deps.isWatched(conversation)) return this.abandon();
    // Whether gptme has stopped is checked before the log is read, so that the log's last lines are not missed.
    const locked = conversation.isLockedByGptme();
    const closedAt = conversation.closedAt();
    const over = !locked || (closedAt !== undefined && Math.abs(Date.now() - closedAt) > SETTLE_MS);
    await this.catchUp();
    if (task.stopping) return;
    if (over) return this.finish(closedAt === undefined ? "gptme's process ended" : "gptme stopped");
    const relink = this.linkTo(abilitiesFrom(this.info));
    if (relink.length > 0) await task.observe(...relink);
    if (closedAt !== undefined) return;
    if (task.state.ending) this.requestStop();
    else if (this.unwritten().length > 0) await this.writeMailToQueue();
  }

  /** Read again whenever gptme reopens the conversation, since it may then have other tools. */
  private get info(): ConversationInfo {
    const at = this.conversation.openedAt();
    if (!this.cachedInfo || this.cachedInfo.at !== at) this.cachedInfo = { at, info: this.conversation.readInfo() };
    return this.cachedInfo.info;
  }

  private async catchUp(): Promise<void> {
    const { task, conversation } = this;
    const version = versionOf(statOf(conversation.log));
    if (version === this.logVersion) return;
    const unread = await readAfter(conversation.log, this.bookmark.cursor);
    while (unread.length > 0) {
      const messages = unread.splice(0, MESSAGES_A_COMMIT);
      const awaited = await task.messages(this.handed());
      if (task.stopping) return;
      const { observations, ending } = new Translation(messages, {
        ending: this.bookmark.ending,
        calls: task.state.calls.flatMap(({ ref }) => ref ?? []),
        awaited,
        tools: this.info.tools,
        mask: (text) => this.deps.mask(text),
      });
      const cursor = messages.reduce((before, message) => cursorAt(message, before), this.bookmark.cursor);
      await this.commit({ cursor, ending }, ...observations);
    }
    this.logVersion = version;
  }

  private async writeMailToQueue(): Promise<void> {
    const { task, queue } = this;
    // A server that was killed may have written a record without noting it. That is in the queue, or else in the log.
    const queued = await this.orUndelivered(() => queue.ids());
    if (!queued) return;
    await this.catchUp();
    // gptme exits as soon as its turn ends, so messages for after the turn go into its queue early.
    await takeMail(task, { early: true });
    const messages = await task.messages(this.unwritten().filter((id) => this.handed().includes(id)));
    if (task.stopping || messages.length === 0) return;
    const records = messages
      .filter(({ id }) => !queued.includes(id))
      .map((message) => ({
        tiller_id: message.id,
        // The line that names the sender also keeps gptme from running a leading slash as a command.
        content: messageForModel(message),
        steer: this.info.checksEachStep && message.when !== "after_turn",
      }));
    if (!(await this.orUndelivered(() => queue.add(records)))) return;
    const written = this.bookmark.written.filter((id) => this.handed().includes(id));
    await this.commit({ written: [...written, ...messages.map(({ id }) => id)] });
  }

  private async orUndelivered<T>(work: () => T): Promise<T | undefined> {
    try {
      return work();
    } catch (error) {
      const reason = `gptme's queue could not be written: ${errorText(error)}`;
      await this.task.observe({ type: "undelivered", ids: this.unwritten(), reason });
      return undefined;
    }
  }

  /**
   * gptme still starts a turn for each queued prompt after a cancel, so Tiller's prompts are removed, and a new cancel
   * is written whenever it has taken the last.
   */
  private requestStop(): void {
    if (this.queue.removeOwn() && this.control.ids()?.length === 0)
      this.control.add([{ tiller_id: "cancel", op: "cancel" }]);
  }

  private async finish(how: string): Promise<void> {
    // Whatever stayed in these files would be obeyed when the conversation is resumed.
    if (!this.queue.removeOwn() || !this.control.removeOwn()) return;
    const { mail, phase } = this.task.state;
    const cancel = cancelOf(this.task.state);
    const { ending } = this.bookmark;
    // It has ended already, and waits for its subagents.
    if (phase === "idle" && mail.length === 0 && !cancel) return;
    const logged = mail.filter(({ sent, handed }) => sent && !handed).map(({ id }) => id);
    const seen: Observation[] = [
      ...this.linkTo({ ...abilitiesFrom(this.info), steer: null, stop: true }),
      { type: "unconfirmed", ids: logged, reason: `${how} after it logged this message, and logged no reply.` },
      { type: "undelivered", ids: mail.map(({ id }) => id), reason: `${how} before it read this message.` },
    ];
    let last: DriverCommand = { type: "fail", error: `${how} in the middle of a turn.` };
    if (cancel || ending === "stopped") last = observed({ type: "stopped", reason: "It was stopped in gptme." });
    else if (ending === "finished") last = observed({ type: "end" });
    await this.task.record(...seen.map(observed), last);
  }

  private async abandon(): Promise<void> {
    const { mail } = this.task.state;
    const reason = "Tiller no longer watches this conversation's folder.";
    await this.task.record(
      observed({ type: "unconfirmed", ids: mail.filter(({ sent }) => sent).map(({ id }) => id), reason }),
      cancelOf(this.task.state) ? observed({ type: "stopped" }) : { type: "fail", error: reason },
    );
  }

  private linkTo(can: Abilities): Observation[] {
    return isDeepStrictEqual(can, this.task.state.external?.can) ? [] : [{ type: "link", can }];
  }

  private async commit(change: Partial<Bookmark>, ...seen: Observation[]): Promise<void> {
    const session = { ...this.bookmark, ...change };
    await this.task.observe(...seen, { type: "link", session });
    this.bookmark = session;
  }

  private handed(): string[] {
    return this.task.state.mail.filter(({ handed }) => handed).map(({ id }) => id);
  }

  private unwritten(): string[] {
    return this.task.state.mail
      .filter(({ id, sent, handed }) => !sent || (handed && !this.bookmark.written.includes(id)))
      .map(({ id }) => id);
  }
}
