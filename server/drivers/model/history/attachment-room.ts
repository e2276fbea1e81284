import { isImage, type Attachment, type RefusalCause } from "@/server/core/attachments";
import { CHARACTERS_A_TOKEN, roomForNews, TOKENS_AN_IMAGE } from "@/server/core/context-window";
import type { ShownAttachment } from "@/server/core/rewind-events";
import type { ModelChoice } from "@/server/core/vocabulary";
import { shortfallIn } from "./attachment-parts";
import { shownIn, textsIn, type HistoryTurn } from "./turns";

/** With more, Anthropic lowers its limit on their size, and a request could pass Gemini's limit of 20 MB. */
const MOST_IMAGES = 20;

const FEWEST_CHARACTERS = 400;

export const toShown = (attachments: Attachment[] = []): ShownAttachment[] | undefined =>
  attachments.length > 0 ? attachments.map((attachment) => ({ attachment })) : undefined;

/** A text has no more characters than bytes, so this errs towards room. */
const lengthOf = ({ attachment, room = Infinity }: ShownAttachment): number => Math.min(attachment.bytes, room);

/** About how much of a context these take, in characters of text. */
export function charactersOf(all: ShownAttachment[]): number {
  const sizeOf = (shown: ShownAttachment) =>
    isImage(shown.attachment) ? TOKENS_AN_IMAGE * CHARACTERS_A_TOKEN : lengthOf(shown);
  return all.reduce((sum, shown) => sum + (shown.leftOut ? 0 : sizeOf(shown)), 0);
}

/** An attachment with its turn. It is read once the model has replied to a request that had it. */
type Placed = { shown: ShownAttachment; turn: HistoryTurn; isRead: boolean };

const canBeCut = ({ shown }: Placed): boolean => lengthOf(shown) > FEWEST_CHARACTERS;

function placedIn(turns: HistoryTurn[], unreadFrom = turns.findLastIndex(({ role }) => role === "assistant")) {
  const all = turns.flatMap((turn, index) =>
    shownIn(turn).map((shown) => ({ shown, turn, isRead: index < unreadFrom })),
  );
  return {
    texts: all.filter(({ shown }) => !isImage(shown.attachment)),
    images: all.filter(({ shown }) => isImage(shown.attachment) && !shown.leftOut),
    leftOut: all.filter(({ shown }) => shown.leftOut),
  };
}

/**
 * Decides how much of each attachment one model gets. Its methods change the turns in place, and return whether they
 * changed anything that the model had already read.
 */
export class AttachmentRoom {
  private mostImages: number;
  /** What the text files of one step share. */
  private mostCharacters: number;
  /** Whether the turns have been fitted to this model yet. */
  private hasFitted = false;
  private changedWhatWasRead = false;
  /** The images that were blamed for a refusal, until a reply shows that they were its cause. */
  private readonly suspects = new Set<ShownAttachment>();
  /** The ids of the messages that this model has replied to. Undefined stands for the prompt, and a fork's history. */
  private readonly answered = new Set<string | undefined>();

  constructor(readonly model: ModelChoice) {
    const { maxImages = MOST_IMAGES, contextWindow } = model;
    const inHalfTheWindow = Math.max(1, Math.floor((contextWindow ?? Infinity) / 2 / TOKENS_AN_IMAGE));
    this.mostImages = Math.min(maxImages, MOST_IMAGES, inHalfTheWindow);
    this.mostCharacters = roomForNews(contextWindow);
  }

  /** Makes room for what is new. For a new model, it decides again about what an earlier one got. */
  fit(turns: HistoryTurn[]): boolean {
    const { texts, leftOut } = placedIn(turns);
    const wasWithheld = leftOut.filter(({ shown }) => shown.leftOut !== "too_many_images");
    if (!this.hasFitted && this.mostImages > 0) for (const placed of wasWithheld) this.leaveOut(placed, undefined);
    const undecided = texts.filter(({ shown }) => !this.hasFitted || shown.room === undefined);
    this.share(undecided, this.mostCharacters);
    this.hasFitted = true;
    const { images } = placedIn(turns);
    // Half go at once, so that the history, and with it the provider's cache, does not change at every step.
    const unread = images.filter(({ isRead }) => !isRead).length;
    if (images.length > this.mostImages)
      this.keepImages(images, Math.min(this.mostImages, Math.max(unread, Math.ceil(this.mostImages / 2))));
    return this.takeChange();
  }

  /** The prompt and the messages that a summary keeps share half of the usual room. */
  fitAfterSummary(turns: HistoryTurn[], unreadFrom: number): void {
    const { texts, images } = placedIn(turns, unreadFrom);
    const isKept = ({ isRead, turn }: Placed) => isRead && turn.role === "user";
    this.share(texts.filter(isKept), this.mostCharacters / 2);
    const kept = images.filter(isKept);
    const left = Math.max(0, this.mostImages - (images.length - kept.length));
    this.keepImages(kept, Math.min(left, Math.ceil(this.mostImages / 2)));
    this.takeChange();
  }

  /** What this model lacks of the attachments of the prompt and the messages that it has yet to reply to. */
  shortfalls(turns: HistoryTurn[]): { text: string; messageIds?: string[] }[] {
    return textsIn(turns).flatMap(({ shown, messageId }) => {
      const text = shown && !this.answered.has(messageId) && shortfallIn(shown, this.model.model);
      return text ? { text, ...(messageId && { messageIds: [messageId] }) } : [];
    });
  }

  /** The model has given a whole reply to these turns. */
  noteReply(turns: HistoryTurn[]): void {
    this.suspects.clear();
    for (const { shown, messageId } of textsIn(turns)) if (shown) this.answered.add(messageId);
  }

  /** The task failed even without the suspects, so it gets them back. The next `fit` reports the change. */
  restoreSuspects(turns: HistoryTurn[]): void {
    for (const placed of placedIn(turns).leftOut)
      if (this.suspects.delete(placed.shown)) this.leaveOut(placed, undefined);
  }

  canLimit(turns: HistoryTurn[], cause: RefusalCause): boolean {
    const { texts, images } = placedIn(turns);
    return images.length > 0 || (cause === "too_large" && texts.some(canBeCut));
  }

  /** Takes something out after a refusal. It always does if `canLimit` says so, so refusals cannot go on for ever. */
  limit(turns: HistoryTurn[], cause: RefusalCause): boolean {
    const { texts, images } = placedIn(turns);
    const textLength = charactersOf(texts.map(({ shown }) => shown));
    const isMostlyText = textLength > charactersOf(images.map(({ shown }) => shown));
    if (cause === "bad_image") {
      const unread = images.filter(({ isRead }) => !isRead);
      for (const placed of unread.length > 0 ? unread : images) {
        this.suspects.add(placed.shown);
        this.leaveOut(placed, cause);
      }
    } else if (cause === "too_large" && isMostlyText && texts.some(canBeCut)) {
      this.mostCharacters = Math.min(this.mostCharacters, textLength / 2);
      for (const placed of texts) this.giveRoom(placed, lengthOf(placed.shown) / 2);
    } else {
      const half = Math.floor(images.length / 2);
      this.mostImages = cause === "no_images" ? 0 : Math.max(1, half);
      this.keepImages(images, Math.min(half, this.mostImages));
    }
    return this.takeChange();
  }

  /** Each text has an equal share, and what a short one leaves goes to the longer ones. */
  private share(texts: Placed[], characters: number): void {
    let left = characters;
    const shortestFirst = texts.toSorted((a, b) => a.shown.attachment.bytes - b.shown.attachment.bytes);
    for (const [index, placed] of shortestFirst.entries()) {
      this.giveRoom(placed, left / (texts.length - index));
      left -= lengthOf(placed.shown);
    }
  }

  /** A tool can give its image again, and a person's is part of the job. So the images of old results go first. */
  private keepImages(images: Placed[], most: number): void {
    const worth = ({ isRead, turn }: Placed) => (isRead ? 0 : 2) + (turn.role === "user" ? 1 : 0);
    const going = images.toSorted((a, b) => worth(a) - worth(b)).slice(0, Math.max(0, images.length - most));
    for (const placed of going) this.leaveOut(placed, this.mostImages === 0 ? "no_images" : "too_many_images");
  }

  private giveRoom(placed: Placed, characters: number): void {
    const before = lengthOf(placed.shown);
    placed.shown.room = Math.max(FEWEST_CHARACTERS, Math.floor(characters));
    if (lengthOf(placed.shown) !== before) this.noteChange(placed);
  }

  private leaveOut(placed: Placed, why: ShownAttachment["leftOut"]): void {
    placed.shown.leftOut = why;
    this.noteChange(placed);
  }

  private noteChange({ turn, isRead }: Placed): void {
    delete turn.messages;
    this.changedWhatWasRead ||= isRead;
  }

  private takeChange(): boolean {
    const changed = this.changedWhatWasRead;
    this.changedWhatWasRead = false;
    return changed;
  }
}
