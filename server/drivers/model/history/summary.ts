import type { Message } from "@/server/core/shapes";
import { defuse } from "@/server/core/text";
import { tillerLine } from "@/server/core/wording";
import { textsIn, type UserText, type HistoryTurn } from "./turns";

const STILL_APPLIES = tillerLine(
  "you were told the following earlier. Its constraints still hold, but do not redo what it asked for if the summary shows it done",
);

/**
 * The texts that replace the summarised turns. `before` goes before any unread results that are kept, and `after`
 * follows them. Messages and people's answers stay word for word, and come first, so that they do not read as the
 * newest instruction.
 */
export function textsAroundSummary(
  summary: string,
  replaced: HistoryTurn[],
  { said, messages }: { said: UserText[]; messages: Map<string, Message> },
  liveChildren: Set<string>,
  lasting: UserText[] = [],
): { before: UserText[]; after: UserText[] } {
  // The model's reply to these messages was interrupted, so they are repeated as new ones.
  const unanswered = textsIn(replaced).filter(({ messageId = "" }) => messages.get(messageId)?.status === "sent");
  const children =
    liveChildren.size > 0 ? ` These subagents of yours are still live: ${[...liveChildren].join(", ")}.` : "";
  return {
    before: [
      ...(said.length > 0 ? [{ text: STILL_APPLIES }, ...said] : []),
      {
        text: `${tillerLine("your context filled up, so this summary stands for your work so far")}\n${defuse(summary)}`,
      },
    ],
    after: [...lasting, { text: tillerLine(`Carry on from where the summary ends.${children}`) }, ...unanswered],
  };
}
