import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { observed, type Work } from "@/server/core/commands";
import type { Observation } from "@/server/core/observations";
import { ClaimLost, type AdoptedTask } from "@/server/core/ports";
import { errorText } from "@/server/core/refusal";
import { cancelOf, type TaskState } from "@/server/core/state";
import type { Abilities } from "@/server/core/vocabulary";
import { framedMessage } from "@/server/core/wording";
import { takeMail } from "@/server/drivers/external-agent";
import { abilitiesFrom, Conversation, type Facts } from "./conversation";
import { statOf, versionOf } from "./files";
import { cursorAt, readAfter, type Cursor } from "./log";
import { Records } from "./records";
import { Translation, type Ending } from "./translate";

const POLL_MS = 200;

/** gptme closes its queue for a moment between two turns too, so a close counts once it has lasted. */
const SETTLE_MS = 500;

const MESSAGES_A_COMMIT = 100;

/** Commits together with what was read, so a restart neither loses nor repeats anything. */
export type Bookmark = {
  folder: string;
  cursor: Cursor;
  ending: Ending;
  /** The handed messages that are known to have been put in the queue. */
  written: string[];
};

export const bookmarkOf = (task: TaskState) => task.external?.session as Bookmark;

export type Surroundings = {
  isWatched(conversation: Conversation): boolean;
  mask(text: string): string;
  report(conversation: Conversation, error: unknown): void;
};

/** Keeps one task in step with its conversation, both ways. */
export class Follower {
  private readonly conversation: Conversation;
  private readonly queue: Records;
  private readonly control: Records;
  private bookmark: Bookmark;
  private opening: { at: number | undefined; facts: Facts } | undefined;
  private logVersion = "";
  private nap = new AbortController();

  constructor(
    private readonly task: AdoptedTask,
    private readonly surroundings: Surroundings,
  ) {
    this.bookmark = bookmarkOf(task.state);
    this.conversation = new Conversation(this.bookmark.folder);
    this.queue = new Records(this.conversation, "prompt-queue");
    this.control = new Records(this.conversation, "control");
  }

  /** Returns once the task has ended, or its hold is disposed of. */
  async run(): Promise<void> {
    const listening = this.listen();
    while (!this.task.stopping && !this.task.state.outcome) {
      this.nap = new AbortController();
      await this.look().catch((error: unknown) => {
        if (error instanceof ClaimLost) this.task.dispose();
        else this.surroundings.report(this.conversation, error);
      });
      await sleep(POLL_MS, null, { signal: this.nap.signal }).catch(() => {});
    }
    this.task.dispose();
    await listening;
  }

  private async listen(): Promise<void> {
    while (!this.task.stopping) {
      await this.task.changed();
      this.nap.abort();
    }
  }

  private async look(): Promise<void> {
    const { conversation, task } = this;
    if (!this.surroundings.isWatched(conversation)) return this.abandon();
    // Before the log is read, so that its last lines are not missed.
    const held = conversation.isHeld();
    const closedAt = conversation.closedAt();
    const over = !held || (closedAt !== undefined && Math.abs(Date.now() - closedAt) > SETTLE_MS);
    await this.catchUp();
    if (task.stopping) return;
    if (over) return this.finish(closedAt === undefined ? "gptme's process ended" : "gptme stopped");
    const relink = this.linkTo(abilitiesFrom(this.facts));
    if (relink.length > 0) await task.observe(...relink);
    if (closedAt !== undefined) return;
    if (task.state.ending) this.askToStop();
    else if (this.unwritten().length > 0) await this.writeMailToQueue();
  }

  /** A conversation that is resumed may have other tools. */
  private get facts(): Facts {
    const at = this.conversation.openedAt();
    if (!this.opening || this.opening.at !== at) this.opening = { at, facts: this.conversation.facts() };
    return this.opening.facts;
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
      const { seen, ending } = new Translation(messages, {
        ending: this.bookmark.ending,
        calls: task.state.calls.flatMap(({ ref }) => ref ?? []),
        awaited,
        tools: this.facts.tools,
        mask: (text) => this.surroundings.mask(text),
      });
      const cursor = messages.reduce((before, message) => cursorAt(message, before), this.bookmark.cursor);
      await this.commit({ cursor, ending }, ...seen);
    }
    this.logVersion = version;
  }

  private async writeMailToQueue(): Promise<void> {
    const { task, queue } = this;
    // A server that was killed may have written a record without noting it. That is in the queue, or else in the log.
    const queued = await this.orUndelivered(() => queue.ids());
    if (!queued) return;
    await this.catchUp();
    // gptme exits as soon as its turn ends, so it has to hold the messages for after the turn itself.
    await takeMail(task, { early: true });
    const messages = await task.messages(this.unwritten().filter((id) => this.handed().includes(id)));
    if (task.stopping || messages.length === 0) return;
    const records = messages
      .filter(({ id }) => !queued.includes(id))
      .map((message) => ({
        tiller_id: message.id,
        // The frame also keeps gptme from running a leading slash as a command.
        content: framedMessage(message),
        steer: this.facts.attentive && message.when !== "after_turn",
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

  /** After a cancel, gptme still starts a turn for any prompt that it has. So each of its steps is met by one. */
  private askToStop(): void {
    if (this.queue.takeBack() && this.control.ids()?.length === 0)
      this.control.add([{ tiller_id: "cancel", op: "cancel" }]);
  }

  private async finish(how: string): Promise<void> {
    // Whatever stayed in these files would be obeyed when the conversation is resumed.
    if (!this.queue.takeBack() || !this.control.takeBack()) return;
    const { mail, phase } = this.task.state;
    const cancel = cancelOf(this.task.state);
    const { ending } = this.bookmark;
    // It has ended already, and waits for its subagents.
    if (phase === "idle" && mail.length === 0 && !cancel) return;
    const logged = mail.filter(({ sent, handed }) => sent && !handed).map(({ id }) => id);
    const seen: Observation[] = [
      ...this.linkTo({ ...abilitiesFrom(this.facts), steer: null, stop: true }),
      { type: "unconfirmed", ids: logged, reason: `${how} after it logged this message, and logged no reply.` },
      { type: "undelivered", ids: mail.map(({ id }) => id), reason: `${how} before it read this message.` },
    ];
    let last: Work = { type: "fail", error: `${how} in the middle of a turn.` };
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
