import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import type { AttachmentsPort, RefusalCause } from "@/server/core/attachments";
import { CHARACTERS_A_TOKEN, roomForNews } from "@/server/core/context-window";
import { inGroups } from "@/server/core/event-groups";
import type { EventOf, TaskEvent } from "@/server/core/events";
import { eventsForHistory } from "@/server/core/lineage";
import { attachmentsIn } from "@/server/core/message-content";
import type { Inheritance } from "@/server/core/rewind-events";
import { defuse } from "@/server/core/text";
import type { ModelChoice } from "@/server/core/vocabulary";
import { backgroundContext, schemaErrorNotice, CARRY_ON, NOTES, WRAP_UP } from "@/server/core/wording";
import { KnownFiles } from "@/server/tools/workspace/known-files";
import { ATTACHMENTS_CHANGED } from "./attachment-parts";
import { AttachmentRoom, charactersOf, toShown } from "./attachment-room";
import { Conversation } from "./conversation";
import { Exchanges } from "./exchanges";
import { LastingNotes } from "./lasting-notes";
import { SubagentNews } from "./subagent-news";
import { textsAroundSummary } from "./summary";
import {
  fromInherited,
  toInherited,
  toInheritedText,
  shortenReply,
  toPortable,
  shownIn,
  textsIn,
  type UserText,
  type HistoryTurn,
} from "./turns";

/** Messages, answers and subagents' news reach the history through the step that carries them. */
const leavesHistoryAlone = inGroups(
  "ending",
  "control",
  "environment",
  "message",
  "question",
  "child",
  "report",
  "bookkeeping",
);

/** What the model has seen and said, built from the task's log alone. */
export class History extends Conversation {
  readonly assignment: EventOf<"task.created">;
  briefing: EventOf<"task.briefed"> | undefined;
  readonly files = new KnownFiles();
  readonly exchanges = new Exchanges();
  readonly lasting: LastingNotes;
  private readonly subagents = new SubagentNews();
  /** Tiller's own words for the next request. */
  private notes: string[] = [];
  /**
   * What goes before the new messages, which may ask for something else: the notes that were still queued when the task
   * was continued, and what a rewind or a fork has to tell.
   */
  private earlier: UserText[] = [];
  /** The model of the latest step. A change takes effect when the next one opens. */
  model: string;
  private nextModel: ModelChoice;
  private room: AttachmentRoom;
  private callsRenumbered = 0;
  private toolCharacters = 0;
  /** The size to which a step's results last had to be cut on this model. Later results are kept within it. */
  shortenedTo = Infinity;
  /**
   * The size of the context after the latest summary, as the provider counted it, not including the unread results that
   * were kept.
   */
  tokensAfterSummary = 0;
  /** How much of the latest reply's input was cached, from 0 to 1. */
  cachedShare = 0;
  private awaitsTokenCount = false;

  constructor(log: TaskEvent[]) {
    super();
    const [created, ...events] = eventsForHistory(log);
    if (created?.type !== "task.created") throw new Error("A task's log must start with its creation.");
    this.assignment = created;
    this.lasting = new LastingNotes(created.approvals);
    this.model = created.model;
    this.nextModel = created;
    this.room = new AttachmentRoom(created);
    this.hasAttachments = attachmentsIn(created).length > 0;
    this.turns.push({
      role: "user",
      texts: [
        {
          text: created.by.kind === "person" ? created.prompt : defuse(created.prompt),
          shown: toShown(created.attachments),
        },
      ],
    });
    if (created.context) this.turns.push({ role: "user", texts: [{ text: backgroundContext(created.context) }] });
    this.add(events);
  }

  add(events: TaskEvent[]): this {
    for (const event of events) {
      this.exchanges.add(event);
      this.subagents.add(event);
      this.files.add(event);
      this.lasting.add(event);
      this.hasAttachments ||= attachmentsIn(event).length > 0;
      if (event.type === "attachments.refused") this.limitAttachments(event.cause);
      this.apply(event);
    }
    return this;
  }

  get offered(): string[] {
    return this.briefing?.tools.map(({ name }) => name) ?? [];
  }

  /** The characters of the system prompt, the tools and the prompt, which every request has. */
  get fixedCharacters(): number {
    this.toolCharacters ||= this.briefing ? JSON.stringify(this.briefing.tools).length : 0;
    const prompt = this.assignment.prompt.length + charactersOf(this.turns.slice(0, 1).flatMap(shownIn));
    return (this.briefing?.system.length ?? 0) + this.toolCharacters + prompt;
  }

  async prompt(attachments: Pick<AttachmentsPort, "read">): Promise<LanguageModelV4Prompt> {
    return [{ role: "system", content: this.briefing?.system ?? "" }, ...(await this.messages(attachments))];
  }

  /** Whether the next request would have less of its attachments, after a refusal for this cause. */
  canLimitAttachments(cause: RefusalCause): boolean {
    return this.hasAttachments && this.room.canLimit(this.turns, cause);
  }

  /** What the latest request lacked of attachments, as far as their senders have not been told. */
  get shortfalls() {
    return this.hasAttachments ? this.room.shortfalls(this.turns) : [];
  }

  /** All that a fork needs in order to go on from here. */
  inheritance(): Inheritance {
    const { model, callsRenumbered } = this;
    const said = this.exchanges.said(["delivered", "sent"]);
    const shown = [...this.turns.flatMap(shownIn), ...said.flatMap((text) => text.shown ?? [])];
    return {
      turns: this.turns.map(toInherited),
      model,
      callsRenumbered,
      said: said.map(toInheritedText),
      files: this.files.views,
      lasting: this.lasting.inheritance,
      ...(shown.length > 0 && { attachments: shown.map(({ attachment }) => attachment) }),
    };
  }

  private apply(event: TaskEvent): void {
    if (leavesHistoryAlone(event)) return;
    switch (event.type) {
      case "task.briefed":
        this.briefing = event;
        break;
      case "step.opened":
        return this.openStep(event);
      case "reply.recorded":
        return this.addWholeReply(event);
      case "reply.interrupted":
        return this.addReply([{ type: "text", text: event.text }]);
      case "result.rejected":
        this.notes.push(schemaErrorNotice(event.fault));
        break;
      case "note.queued":
        if (event.instructions) this.addAfterLatestReply(event.text);
        else this.notes.push(event.text);
        break;
      case "model.changed":
        this.nextModel = event;
        break;
      case "task.continued":
        return this.continueAfterEnd();
      case "task.rewound":
        this.earlier.push({ text: event.note }, ...this.exchanges.retell(event.retold));
        break;
      case "history.inherited":
        return this.inherit(event);
      case "history.compacted":
        return this.compact(event);
      case "results.shortened":
        this.shortenedTo = event.bytes;
        return this.shortenResults(event.bytes);
      case "call.finished":
        return this.addResult(event);
      case "message.undelivered":
        return this.removeUndelivered(new Set(event.ids));
      case "task.created":
      case "task.renamed":
      case "option.chosen":
      case "approvals.changed":
      case "rules.added":
      case "rule.revoked":
      case "rewind.requested":
      case "task.undone":
      case "standing.ended":
      case "request.failed":
      case "turn.ended":
      case "empty_reply.rejected":
      case "result.superseded":
      case "result.restored":
      case "call.observed":
      case "call.started":
      case "call.waiting":
      case "message.withdrawn":
      case "message.handed":
      case "message.delivered":
      case "message.unconfirmed":
        break;
      default:
        event satisfies never;
    }
  }

  private openStep({ notices, messageIds, wrapUp }: EventOf<"step.opened">): void {
    const texts: UserText[] = [
      ...this.applyModelChange(),
      ...this.earlier.splice(0),
      ...this.lasting.takeDue(),
      ...this.subagents.texts(notices, this.nextModel.contextWindow),
      ...this.exchanges.texts(messageIds),
      ...(wrapUp ? [{ text: WRAP_UP }] : []),
    ];
    // Of two equal notes the later one stays, since a note between them may say the opposite.
    const notes = this.notes.filter((text, index) => !this.notes.includes(text, index + 1));
    texts.push(...notes.map((text) => ({ text })));
    this.notes = [];
    // The message that interrupted a reply may have been withdrawn since, and a request cannot end with the model's own words.
    const last = this.turns.at(-1);
    if (texts.length === 0 && last?.role === "assistant" && last.results.length === 0) texts.push({ text: CARRY_ON });
    if (texts.length > 0) this.turns.push({ role: "user", texts });
    if (this.room.model !== this.nextModel) this.room = new AttachmentRoom(this.nextModel);
    if (this.hasAttachments && this.room.fit(this.turns)) this.noteRewrite();
  }

  private limitAttachments(cause: RefusalCause): void {
    if (this.room.limit(this.turns, cause)) this.noteRewrite();
  }

  /** What the model had already read has changed, so the signatures of its replies no longer hold. */
  private noteRewrite(): void {
    this.turns = this.turns.map((turn) => this.portableAndShortened(turn));
    this.turns.push({ role: "user", texts: [{ text: ATTACHMENTS_CHANGED }] });
  }

  private inherit({ history, note }: EventOf<"history.inherited">): void {
    this.turns = history.turns.map(fromInherited);
    this.model = history.model;
    this.callsRenumbered = history.callsRenumbered;
    this.files.inherit(history.files);
    this.earlier.push({ text: note });
  }

  /**
   * Switches to the model that a person chose, and returns a note that tells it so. The note also ends the previous
   * turn, and providers demand signatures only for the calls of the current turn.
   */
  private applyModelChange(): UserText[] {
    if (this.nextModel.model === this.model) return [];
    this.model = this.nextModel.model;
    this.cachedShare = 0;
    this.resetSizeEstimates();
    this.turns = this.turns.map((turn) => this.portableAndShortened(turn));
    return this.latestReplyIndex < 0 ? [] : [{ text: NOTES.otherModel }];
  }

  /**
   * A reply without its signed reasoning, and cut if it is long. A reply whose results are unread is never summarised,
   * so it must not fill the window by itself.
   */
  private portableAndShortened(turn: HistoryTurn): HistoryTurn {
    const unsigned = toPortable(turn, () => (this.callsRenumbered += 1));
    return shortenReply(unsigned, roomForNews(this.nextModel.contextWindow));
  }

  private continueAfterEnd(): void {
    this.earlier.push(...this.notes.splice(0).map((text) => ({ text })));
    this.resetSizeEstimates();
    this.room.restoreSuspects(this.turns);
  }

  /**
   * Forgets what was learnt about the size of the window, since the model has changed or a person may have enlarged it.
   */
  private resetSizeEstimates(): void {
    this.shortenedTo = Infinity;
    this.tokensAfterSummary = 0;
  }

  private compact({ summary, keepsUnread }: EventOf<"history.compacted">): void {
    const freshFrom = Math.max(1, this.latestReplyIndex + 1);
    const keptFrom = keepsUnread ? this.latestReplyIndex : freshFrom;
    const fresh = this.turns.length - freshFrom;
    const unread = textsIn(this.turns.slice(freshFrom));
    const { before, after } = textsAroundSummary(
      summary,
      this.turns.slice(1, keptFrom),
      { said: this.exchanges.said(["delivered"], unread), messages: this.exchanges.messages },
      this.subagents.live,
      this.lasting.afterSummary,
    );
    const kept = this.turns.slice(keptFrom, freshFrom).map((turn) => this.portableAndShortened(turn));
    const told = (texts: UserText[]): HistoryTurn => ({ role: "user", texts, isSummary: true });
    this.turns = [
      ...this.turns.slice(0, 1),
      ...(keepsUnread ? [told(before), ...kept, told(after)] : [told([...before, ...after])]),
      ...this.turns.slice(freshFrom),
    ];
    if (this.hasAttachments) this.room.fitAfterSummary(this.turns, this.turns.length - fresh);
    this.awaitsTokenCount = true;
    this.cachedShare = 0;
  }

  private addWholeReply({ parts, usage }: EventOf<"reply.recorded">): void {
    if (this.awaitsTokenCount) {
      const kept = this.latestReplyIndex < 0 ? 0 : this.uncountedCharacters;
      this.tokensAfterSummary = usage.inputTokens - kept / CHARACTERS_A_TOKEN;
    }
    this.awaitsTokenCount = false;
    this.cachedShare = usage.cachedTokens ? Math.min(1, usage.cachedTokens / usage.inputTokens) : 0;
    if (this.hasAttachments) this.room.noteReply(this.turns);
    this.addReply(parts);
  }

  /**
   * Removes messages that ended undelivered. If the task is continued, the model must not read a message whose receipt
   * says that it never did.
   */
  private removeUndelivered(ids: Set<string>): void {
    const stays = ({ messageId }: UserText) => !messageId || !ids.has(messageId);
    this.earlier = this.earlier.filter(stays);
    this.keepTexts(stays);
  }
}
