import { hostOf, NETWORK } from "@/server/core/approvals";
import type { NewAnswer } from "@/server/core/inputs";
import { fullText } from "@/server/core/message-content";
import { exactRule } from "@/server/core/permissions";
import { rulesIn, type Answer, type Asked } from "@/server/core/questions";
import { noSuchTask, refuse, type Refusal, type Result } from "@/server/core/refusal";
import type { Message } from "@/server/core/shapes";
import { isBy } from "@/server/core/team";
import type { Author, RunRules } from "@/server/core/vocabulary";
import { derivedId } from "./ids";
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
  const question = task.questions.find((open) => open.id === id);
  const refusal =
    (message && question && refuseAsAnswer(message, by)) || (await refuseUnpriced(tx, task, answer.limits));
  if (refusal) return refusal;

  const answered = await tx.apply(taskId, {
    type: "answerQuestion",
    id,
    answer: message ? { ...answer, text: fullText(message) } : answer,
    by,
  });
  if (answered.error) return answered;
  if (message) await tx.apply(taskId, { type: "withdrawMessage", id: message.id, by, answerTo: id });
  // An answer is only text, so the files follow it as a message of their own.
  if (message?.attachments.length) {
    const files = { id: derivedId("attachments", message.id), text: "", attachments: message.attachments };
    await tx.apply(taskId, { type: "copyMessage", ...files, when: "next_step", author: message.author });
  }
  if (answer.limits) await retractWarnings(tx, task, answer.limits);
  const rules = question && runRulesFrom(question, answer);
  if (rules) await tx.apply(tx.rootId, { type: "addRules", by, ...rules });
  return answered;
}

/** What of an answer holds for the whole run: the rules that say so, and any decision about a host. */
function runRulesFrom(question: Asked, answer: Answer): RunRules | undefined {
  const rules: RunRules = { allow: answer.ruleScope === "run" ? rulesIn(answer) : [], deny: [] };
  const host = hostOf(question);
  if (host && answer.decision && rulesIn(answer).length === 0) rules[answer.decision].push(exactRule(NETWORK, host));
  return rules.allow.length + rules.deny.length > 0 ? rules : undefined;
}

function refuseAsAnswer(message: Message, by: Author): Refusal | undefined {
  if (!isBy(message.author, by.id)) return notYourWords(message);
  if (message.standing)
    return refuse("invalid_input", "A standing message is for more tasks than this, so it cannot be the answer.");
  if (message.status === "queued") return undefined;
  return refuse("already_sent", "The message is no longer queued, so it cannot be the answer.");
}
