import { BUDGET_AUTHOR } from "./budget";
import type { EventOf, TaskEvent } from "./events";
import {
  latestRewind,
  latestRewindRequest,
  lineageOf,
  requestEventOf,
  spansOf,
  stepsIn,
  toldIn,
  wholeStepsIn,
} from "./lineage";
import { fullText, wasSentAgain } from "./message-content";
import type { Moment, StepSpan } from "./moments";
import { project } from "./projections";
import { planAfter } from "./reduce/highlights";
import { accept, refuse, type Result } from "./refusal";
import { answerOf, textOf } from "./reply";
import type { RewoundState } from "./rewind-events";
import type { Said } from "./rewinds";
import type { Message, Question } from "./shapes";
import type { TaskState } from "./state";
import { hasAnswerInWords } from "./wording";

/** Where in its log a task goes back to. */
export type RewindTarget = {
  keepsUpTo: number;
  moment: Moment;
  /** The rewind that an undo takes back. */
  undoes?: EventOf<"rewind.requested">;
  /** The ids of what goes with that rewind: what it sent, and what was forgotten before it. */
  drops: string[];
};

/** A `step` of null stands for the moment before the latest rewind. */
export function targetIn(log: TaskEvent[], step: number | null): Result<RewindTarget> {
  if (step !== null) {
    const request = requestEventOf(log, step);
    return request
      ? accept({ keepsUpTo: request.seq, moment: { step, at: request.at }, drops: [] })
      : refuse("invalid_input", `step: the task has no step ${step}.`);
  }
  const before = log.slice(0, (latestRewind(log)?.seq ?? 1) - 1);
  const undoes = latestRewindRequest(log);
  if (!undoes) return refuse("invalid_input", "undo: the task has not been rewound.");
  const lastStep = before.findLast((event) => event.type === "step.opened")?.step ?? 0;
  const drops = [...undoes.sends, ...(latestRewind(before)?.forgotten ?? [])];
  return accept({ keepsUpTo: before.length, moment: { step: lastStep + 1, at: undoes.at }, undoes, drops });
}

/** What changes when a task's history goes back to an earlier event. It follows from the log alone. */
export class RewindPlan {
  /** The events that the history is made from afterwards. */
  readonly kept: TaskEvent[];
  /** Those that it is made from now, and not afterwards. */
  readonly undone: TaskEvent[];
  /** The steps that this rewind undoes. */
  readonly steps: StepSpan[];
  /** Those, and the steps that earlier rewinds have undone and that it does not bring back. */
  readonly allUndoneSteps: StepSpan[];
  private readonly keptSeqs: Set<number>;
  private readonly toldNow: ReturnType<typeof toldIn>;
  private readonly toldThen: ReturnType<typeof toldIn>;
  private readonly messages: Message[];
  private readonly questions: Question[];
  /** The number of the event that first started each child. */
  private readonly childStarts = new Map<string, number>();

  constructor(
    private readonly task: TaskState,
    private readonly log: TaskEvent[],
    private readonly keepsUpTo: number,
    /** Null for an undo. */
    private readonly step: number | null,
  ) {
    const lineage = lineageOf(log);
    this.kept = lineageOf(log, keepsUpTo);
    this.keptSeqs = new Set(this.kept.map(({ seq }) => seq));
    this.undone = lineage.filter(({ seq }) => !this.keptSeqs.has(seq));
    const keptSteps = wholeStepsIn(this.kept).difference(new Set([step]));
    this.steps = spansOf(wholeStepsIn(lineage).difference(keptSteps));
    this.allUndoneSteps = spansOf(stepsIn(log).difference(keptSteps));
    this.toldNow = toldIn(lineage);
    this.toldThen = toldIn(this.kept);
    const exchanges = { messages: new Map<string, Message>(), questions: new Map<string, Question>() };
    for (const event of log) {
      project(task.id, exchanges, event);
      if (event.type === "child.started" && !this.childStarts.has(event.childId))
        this.childStarts.set(event.childId, event.seq);
    }
    this.messages = [...exchanges.messages.values()];
    this.questions = [...exchanges.questions.values()];
  }

  /** Each child, with whether the history has its start afterwards. */
  get children(): { id: string; isKnown: boolean; isStartedSince: boolean }[] {
    return [...this.childStarts].map(([id, seq]) => ({
      id,
      isKnown: this.keptSeqs.has(seq),
      isStartedSince: seq > this.keepsUpTo,
    }));
  }

  /** The messages that the model read in the undone steps. Of Tiller's own, only a budget's warning still holds. */
  get readMessages(): Message[] {
    return this.messages.filter(
      ({ id, status, author }) =>
        this.toldNow.messages.has(id) &&
        !this.toldThen.messages.has(id) &&
        status !== "undelivered" &&
        (author.kind !== "rule" || author.name === BUDGET_AUTHOR.name),
    );
  }

  /** The messages that an ending in the undone steps left undelivered, and that nobody has sent again. */
  get undeliveredMessages(): Message[] {
    const ids = new Set(this.undone.flatMap((event) => (event.type === "message.undelivered" ? event.ids : [])));
    const remembered = this.messages.filter(({ id }) => !this.task.forgotten.includes(id));
    return remembered.filter(
      (message) =>
        ids.has(message.id) &&
        message.author.kind !== "rule" &&
        (!message.standing || this.task.standing.includes(message.id)) &&
        !wasSentAgain(message, remembered),
    );
  }

  /** The messages that a rewind dropped before the model had replied to them. Its undo has to send them again. */
  unreadDroppedBy({ seq, order }: EventOf<"rewind.requested">): Message[] {
    const closed = this.log.slice(seq, this.keepsUpTo).flatMap((event) => {
      if (event.type === "message.withdrawn") return event.id;
      return event.type === "message.undelivered" ? event.ids : [];
    });
    return this.messages.filter(({ id }) => order.forget.includes(id) && closed.includes(id));
  }

  get answers(): Question[] {
    const isUndone = ({ id }: Question) => this.toldNow.answers.has(id) && !this.toldThen.answers.has(id);
    return this.questions.filter((question) => isUndone(question) && hasAnswerInWords(question));
  }

  /** All that people and parents have said since, read or not, in the order accepted. */
  get saidMessages(): Message[] {
    const listed = new Set([...this.readMessages, ...this.undeliveredMessages]);
    return this.messages.filter(
      (message) => message.author.kind !== "rule" && (listed.has(message) || message.status === "queued"),
    );
  }

  /** Those messages and the answers, as a person chooses among them. */
  get said(): Said[] {
    return [
      ...this.saidMessages.map((message) => {
        const { id, author, original } = message;
        const standing = original !== null || this.task.standing.includes(id);
        return { id, text: fullText(message), question: null, author, standing };
      }),
      ...this.answers.flatMap(({ id, text: question, answer, answeredBy: author }) =>
        author ? { id, text: answer?.text ?? "", question, author, standing: false } : [],
      ),
    ];
  }

  /** Whether the kept history has this message. */
  keeps(messageId: string): boolean {
    return this.toldThen.messages.has(messageId);
  }

  /** The ids of all that the model was once told, or that is to be forgotten, and that its history lacks afterwards. */
  forgotten(forget: string[], retold: string[]): string[] {
    // What the rewind that is undone has dropped is remembered again.
    const earlier = this.step === null ? [] : this.task.forgotten;
    const { messages, answers } = this.toldNow;
    const worded = this.questions.filter((question) => answers.has(question.id) && hasAnswerInWords(question));
    // One whose request failed was never read. It is still owed, and must not count as dropped.
    const read = this.messages.filter(({ id, status }) => messages.has(id) && status !== "undelivered");
    const all = new Set([...earlier, ...forget, ...[...read, ...worded].map(({ id }) => id)]);
    const known = new Set([...this.toldThen.messages, ...this.toldThen.answers, ...retold]);
    return [...all.difference(known)];
  }

  /** Whether any of these messages and answers has been given since a rewind was asked for. A copy is nothing new. */
  hasAnySince({ seq }: EventOf<"rewind.requested">, ids: string[]): boolean {
    return this.log
      .slice(seq)
      .some(
        (event) =>
          (event.type === "question.answered" || (event.type === "message.queued" && !event.copyOf)) &&
          ids.includes(event.id),
      );
  }

  /** The news of the children that it still knows, which the kept history does not have. */
  get notices(): RewoundState["notices"] {
    const known = new Set(this.children.flatMap(({ id, isKnown }) => (isKnown ? id : [])));
    const pending = new Set(this.task.notices.map(({ seq }) => seq));
    return this.log.flatMap((event): RewoundState["notices"] => {
      if (event.type !== "child.finished" && event.type !== "child.asked") return [];
      const { seq, childId } = event;
      if (!known.has(childId) || this.toldThen.notices.has(seq)) return [];
      if (event.type === "child.finished") return [{ seq, childId, questionId: null }];
      // A question that closed before the model heard of it is no news.
      return pending.has(seq) || this.toldNow.notices.has(seq) ? [{ seq, childId, questionId: event.questionId }] : [];
    });
  }

  /** Whether the kept history ends in a wrap-up, which the model would go on obeying. */
  get endsInWrapUp(): boolean {
    const latest = this.kept.findLast(
      (event) =>
        (event.type === "step.opened" && event.wrapUp) ||
        (event.type === "task.continued" && !event.retry && !event.rewinds) ||
        event.type === "task.rewound",
    );
    return latest?.type === "step.opened";
  }

  get state(): RewoundState {
    const state: RewoundState = { lastText: "", contextTokens: 0, plan: null, agents: [], notices: this.notices };
    for (const event of this.kept) {
      state.plan = planAfter(state.plan, event);
      if (event.type === "agent.created") state.agents.push({ name: event.agent.name, seq: event.seq });
      if (event.type === "history.compacted") state.contextTokens = 0;
      if (event.type === "history.inherited") state.contextTokens = event.contextTokens;
      if (event.type !== "reply.recorded") continue;
      state.lastText = answerOf(event.parts) || textOf(event.parts).trim() || state.lastText;
      state.contextTokens = event.usage.inputTokens + event.usage.outputTokens;
    }
    return state;
  }
}
