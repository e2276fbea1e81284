import type { TaskEvent } from "@/server/core/events";
import { project } from "@/server/core/projections";
import type { InheritedText, Retold } from "@/server/core/rewind-events";
import type { Message, Question } from "@/server/core/shapes";
import type { MessageStatus } from "@/server/core/vocabulary";
import { answersInWords, messageForModel, peoplesAnswers } from "@/server/core/wording";
import { toShown } from "./attachment-room";
import { fromInheritedText, type UserText } from "./turns";

/** A task's messages and questions, and the words in which its model gets them. */
export class Exchanges {
  readonly messages = new Map<string, Message>();
  readonly questions = new Map<string, Question>();
  /** What a fork's source had been told. */
  private inherited: InheritedText[] = [];
  /** The fork's own messages that are among those, and so are not told again. */
  private alreadyTold = new Set<string>();
  /** The ids of the messages and the answers, the earliest first. */
  private readonly order = new Set<string>();
  private forgotten = new Set<string>();
  /** The standing messages that have been withdrawn. Subagents no longer get them, so they are told again as plain ones. */
  private readonly ended = new Set<string>();

  add(event: TaskEvent): void {
    project("", this, event);
    if (event.type === "message.queued" || event.type === "question.answered") this.order.add(event.id);
    if (event.type === "history.inherited") {
      this.inherited = event.history.said;
      this.alreadyTold = new Set(event.history.standing);
    }
    if (event.type === "message.edited" && event.text !== undefined) this.alreadyTold.delete(event.id);
    if (event.type === "standing.ended") this.ended.add(event.id);
    if (event.type === "task.rewound") this.forgotten = new Set(event.forgotten);
  }

  texts(messageIds: string[]): UserText[] {
    return messageIds
      .filter((id) => !this.alreadyTold.has(id))
      .flatMap((id) => this.messages.get(id) ?? [])
      .map((message) => (this.hasEnded(message) ? { ...message, standing: false } : message))
      .map((message) => ({
        text: messageForModel(message),
        messageId: message.id,
        shown: toShown(message.attachments),
      }));
  }

  /** A task gets a copy of its own standing message if it never read the original. */
  private hasEnded({ id, original }: Message): boolean {
    return this.ended.has(original?.id ?? id);
  }

  /** In the order in which they were given, since a later one may correct an earlier. */
  retell({ messages, answers }: Retold): UserText[] {
    const given = [...this.order].filter((id) => messages.includes(id) || answers.includes(id));
    return given.flatMap((id) => {
      const question = answers.includes(id) ? this.questions.get(id) : undefined;
      return question ? answersInWords([question], "you").map((text) => ({ text, questionId: id })) : this.texts([id]);
    });
  }

  /**
   * The messages with one of these receipts, and people's answers. It leaves out those that a rewind has dropped, and
   * those that `unread` has, since a rewind or a fork tells them again.
   */
  said(receipts: MessageStatus[], unread: UserText[] = []): UserText[] {
    const retold = new Set(unread.map(({ messageId, questionId }) => messageId ?? questionId));
    const isRemembered = ({ id }: { id: string }) => !this.forgotten.has(id) && !retold.has(id);
    const told = [...this.messages.values()].filter(
      ({ status, author }) => receipts.includes(status) && author.kind !== "rule",
    );
    return [
      ...this.inherited
        .map(fromInheritedText)
        .filter(({ text }) => !unread.some((other) => !other.messageId && other.text.includes(text))),
      ...this.texts(told.filter(isRemembered).map(({ id }) => id)),
      ...peoplesAnswers([...this.questions.values()].filter(isRemembered), "you").map((text) => ({ text })),
    ];
  }
}
