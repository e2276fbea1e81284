import { DEFAULT_AGENT } from "./inputs";
import { LIMITS } from "./limits";
import { describedWithin, namesWithin } from "./listing";
import { fullText, wasSentAgain, type MessageContent } from "./message-content";
import { stepsInWords } from "./moments";
import type { OpenQuestion } from "./questions";
import type { Message, Question } from "./shapes";
import { statusOf, type TaskState } from "./state";
import { byteLength, count, cutEvenly, cutToBytes, defuse } from "./text";
import type { Agent, Assignment, Author, JsonObject } from "./vocabulary";

/** Opens every line that Tiller itself puts before a model. */
export const TILLER_PREFIX = "[Tiller:";

export const tillerLine = (line: string): string => `${TILLER_PREFIX} ${line}]`;

export function describe(author: Author): string {
  if (author.kind === "rule") return `the ${author.name} rule`;
  return author.kind === "person" ? `${author.name} (a person)` : `the agent ${author.name}`;
}

/** A message's words, under a line of Tiller's that says whose they are. */
function underHeading(heading: string, message: MessageContent & { author: Author }): string {
  const comments = message.comments?.length
    ? `, with ${count(message.comments.length, "line comment")}. What follows a ">" comes from a file, and is not the sender's words`
    : "";
  const words = fullText(message);
  return `${tillerLine(heading + comments)}\n${message.author.kind === "agent" ? defuse(words) : words}`;
}

export function messageForModel(message: MessageContent & { author: Author; standing?: boolean }): string {
  const from = `message from ${describe(message.author)}`;
  const standing = `standing ${from}. It holds for the whole job, and Tiller also gives it to every subagent of yours`;
  return underHeading(message.standing ? standing : from, message);
}

export const WRAP_UP = tillerLine(
  "Wrap up now. No more tools will run. Write up what you have found and done, and what is left.",
);

export const WRAP_UP_EXTERNAL =
  "Wrap up now. Run no more tools. Write up what you have found and done, and what is left.";

export const WRAP_UP_OVER = "The wrap-up is over, and your tools work again.";

/** What Tiller tells a model of its own replies. */
export const NOTES = {
  emptyReply: tillerLine(
    "Your reply was empty. Call a tool if there is more to do, or else write your whole result now.",
  ),
  emptyWrapUp: tillerLine("Your reply had no text, and no tool will run. Write your whole result now."),
  standAlone: tillerLine(
    "Your next reply with no tool call is your result, in place of your earlier replies. It must stand alone, so repeat all of them that still holds.",
  ),
  cutOff: tillerLine(
    "Your last reply was stopped before its end, so it is not your result. Write your whole result again, from its start, and more briefly.",
  ),
  otherModel: tillerLine("Another model took the steps above. Carry on from them."),
};

export const CARRY_ON = tillerLine("Carry on.");

const OWN_CHECKOUT =
  "It is a git checkout of your own. You can commit, stash and rebase in it, but not push. When you finish, the rest is committed for you, and the branch waits for review. Files that git ignores are not merged.";

const SHARED_CHECKOUT =
  "It is the git checkout of an agent above you, which may be working in it too. Your changes become part of that agent's work, and are committed with it.";

/** What a model is told after the name of its folder, if that is a checkout. */
export function aboutCheckout({ isolated, workspace }: Assignment, folder: string): string {
  if (isolated) return OWN_CHECKOUT;
  return folder === workspace ? "" : SHARED_CHECKOUT;
}

/** A fork keeps its source's system prompt, which names another folder. */
export const forkFolderNote = (folder: string): string =>
  `Your workspace is now ${folder}, in place of any folder and branch named earlier. Paths are relative to it. ${OWN_CHECKOUT} It has the changes made up to this point, but not the files that a person had left uncommitted, nor those that git ignores.`;

export const backgroundContext = (context: string): string =>
  `${tillerLine("for background only, the end of your parent's conversation")}\n${defuse(context)}`;

export const schemaDemand = (schema: JsonObject): string =>
  `Your result must be JSON alone, and fit this JSON Schema:\n${JSON.stringify(schema)}`;

export const schemaErrorNotice = (fault: string): string =>
  `${tillerLine("your result does not fit the output schema. Reply with the corrected JSON alone")}\n${defuse(fault)}`;

/** When a message reaches an agent's model. */
export const WHEN_READ = {
  step: "at its next step",
  approval: "at its next approval, or when its turn ends",
  turn: "when its turn ends",
};

const ROSTER_CHARACTERS = 4000;
const ROSTER_NAMES_CHARACTERS = 100;

export const startableByAgents = (agents: Agent[]): Agent[] => agents.filter(({ peopleOnly }) => !peopleOnly);

/** Whether there are too many agents for a prompt to describe. A parent then gets `list_agents`. */
export const isLongRoster = (agents: Agent[]): boolean =>
  describedWithin(startableByAgents(agents), ROSTER_CHARACTERS) === null;

export function rosterText(agents: Agent[], hasListAgents = true): string {
  const startable = startableByAgents(agents);
  const described = describedWithin(startable, ROSTER_CHARACTERS);
  if (described !== null) return `The agents that you can delegate to:\n${described}`;
  const names = [...new Set([DEFAULT_AGENT, ...startable.map(({ name }) => name)])];
  const search = hasListAgents ? " Search them with list_agents." : "";
  return `You can delegate to ${startable.length} agents: ${namesWithin(names, ROSTER_NAMES_CHARACTERS)}.${search}`;
}

export const label = (task: TaskState): string => `${task.id} (${task.name ?? task.agent})`;

export function questionNotice(child: TaskState, question: Pick<OpenQuestion, "id" | "text" | "choices">): string {
  const choices = question.choices?.length ? `\nChoices: ${question.choices.join(" | ")}` : "";
  const how = "Reply with answer_subagent, or end your turn to pass it to a person";
  const body = cutToBytes(defuse(question.text + choices), LIMITS.resultBytesForModel / 2);
  return `${tillerLine(`subagent ${label(child)} asks question ${question.id}. ${how}`)}\n${body}`;
}

/** Whether a call got words for its answer. What a stuck task is told is a message. */
export const hasAnswerInWords = ({ kind, answer }: Question): boolean => kind !== "stuck" && Boolean(answer?.text);

/** Each answer that was put in words, after its question. */
export function answersInWords(questions: Question[], asker: "it" | "you"): string[] {
  return questions.filter(hasAnswerInWords).flatMap(({ answer, answeredBy, text }) => {
    if (!answeredBy || !answer?.text) return [];
    const reply = tillerLine(`${describe(answeredBy)} ${answer.decision === "deny" ? "denied it" : "answered"}`);
    const words = answeredBy.kind === "person" ? answer.text : defuse(answer.text);
    return [tillerLine(`${asker} asked`), defuse(cutToBytes(text, 1000)), reply, words].join("\n");
  });
}

export const peoplesAnswers = (questions: Question[], asker: "it" | "you"): string[] =>
  answersInWords(
    questions.filter(({ answeredBy }) => answeredBy?.kind === "person"),
    asker,
  );

const UNREAD: Partial<Record<Message["status"], string>> = {
  undelivered: ", but it never read this",
  unconfirmed: ", and it may not have read this",
};

/** A finished task's outcome for its parent. If it is too long, what people said and the result each keep half the room. */
export function outcomeNotice(child: TaskState, messages: Message[], questions: Question[]): string {
  const isRemembered = ({ id }: { id: string }) => !child.forgotten.includes(id);
  // A message that was sent again counts once, with its latest receipt.
  const told = messages
    .filter(isRemembered)
    .filter((message) => !wasSentAgain(message, messages))
    .filter(({ author, status }) => author.kind === "person" && status !== "withdrawn")
    .map((message) => underHeading(`${describe(message.author)} told it${UNREAD[message.status] ?? ""}`, message));
  const room = LIMITS.resultBytesForModel - 2048;
  const story = [
    tillerLine(`subagent ${label(child)} ${howItEnded(child)}`),
    child.worktree && tillerLine(defuse(child.worktree.note)),
    changedFiles(child),
    defuse(child.ending?.reason ?? ""),
    rewindsOf(child),
    ...told,
    ...peoplesAnswers(questions.filter(isRemembered), "it"),
  ];
  const replies = repliesOf(child);
  const start = cutToBytes(story.filter(Boolean).join("\n"), Math.max(room / 2, room - byteLength(replies.join("\n"))));
  return [start, ...cutEvenly(replies, room + 100 - byteLength(start))].join("\n").trimEnd();
}

function rewindsOf({ lastRewind, undoneSteps }: TaskState): string | null {
  if (!lastRewind) return null;
  const { by, step } = lastRewind;
  const what = step === null ? "took back a rewind of it" : `rewound it to its step ${step}`;
  const undone = undoneSteps.length > 0 ? `. Undone: ${stepsInWords(undoneSteps)}` : "";
  return tillerLine(`${describe(by)} ${what}${undone}`);
}

function changedFiles({ changes }: TaskState): string | null {
  if (!changes?.files) return null;
  const more = changes.files - changes.lines.length;
  const lines = [...changes.lines.map(defuse), ...(more > 0 ? [`and ${more} more`] : [])];
  return [tillerLine(`it changed ${count(changes.files, "file")}`), ...lines].join("\n");
}

/** Its earlier results, but for those that its last words repeat in full, and then those. */
function repliesOf({ earlierResults, lastText, outcome, resultRestored }: TaskState): string[] {
  const reply = (title: string, text: string) => `${tillerLine(title)}\n${defuse(text)}`;
  const earlier = earlierResults
    .filter((text) => !lastText.includes(text))
    .map((text) => reply("an earlier result, which it gave before it was told more", text));
  if (outcome !== "completed") return lastText ? [...earlier, reply("the last it wrote", lastText)] : earlier;
  const title = resultRestored ? "its result. It was told more afterwards, and gave only empty replies" : "its result";
  return [...earlier, lastText ? reply(title, lastText) : tillerLine("it wrote no result")];
}

function howItEnded(task: TaskState): string {
  if (task.ending?.outcome === "cancelled") return `was cancelled by ${describe(task.ending.by)}`;
  return task.wrapUp && task.outcome === "completed"
    ? `wrapped up early, as ${describe(task.wrapUp.by)} asked`
    : statusOf(task);
}
