import type { NewAnswer } from "@/server/core/inputs";
import { fullText } from "@/server/core/message-content";
import { noSuchTask, refuse, type Refusal, type Result } from "@/server/core/refusal";
import type { Message } from "@/server/core/shapes";
import { isBy } from "@/server/core/team";
import type { Author } from "@/server/core/vocabulary";
import { refuseUnpriced, retractWarnings } from "./limit-changes";
import type { Transaction } from "./transaction";

export const notYourWords = ({ author }: Message): Refusal =>
  refuse("forbidden", `These are the words of ${author.name}. Withdraw the message, and send your own.`);

/** A person's answer, with all that follows from it. A queued message that becomes the answer leaves the queue. */
export async function answerQuestion(
  tx: Transaction,
  taskId: string,
  id: string,
  { messageId, ...answer }: NewAnswer,
  by: Author,
): Promise<Result<unknown>> {
  const task = await tx.task(taskId);
  if (!task) return noSuchTask(taskId);
  const message = messageId === undefined ? undefined : (await tx.store.message(taskId, messageId))?.message;
  if (messageId !== undefined && !message) return refuse("not_found", `The task has no message ${messageId}.`);
  // A question that has closed is the first thing to say, whatever has become of the message since.
  const isOpen = task.questions.some((question) => question.id === id);
  const refusal = (message && isOpen && refuseAsAnswer(message, by)) || (await refuseUnpriced(tx, task, answer.limits));
  if (refusal) return refusal;

  const answered = await tx.apply(taskId, {
    type: "answerQuestion",
    id,
    answer: message ? { ...answer, text: fullText(message) } : answer,
    by,
  });
  if (answered.error) return answered;
  if (message) await tx.apply(taskId, { type: "withdrawMessage", id: message.id, by, answerTo: id });
  if (answer.limits) await retractWarnings(tx, task, answer.limits);
  return answered;
}

function refuseAsAnswer(message: Message, by: Author): Refusal | undefined {
  if (!isBy(message.author, by.id)) return notYourWords(message);
  if (message.standing)
    return refuse("invalid_input", "A standing message is for more tasks than this, so it cannot be the answer.");
  if (message.status === "queued") return undefined;
  return refuse("already_sent", "The message is no longer queued, so it cannot be the answer.");
}
