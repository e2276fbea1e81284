import assert from "node:assert/strict";
import type { EventOf, TaskEvent } from "@/server/core/events";
import type { Message } from "@/server/core/shapes";
import type { Reply, Request, Script, Turn } from "./model";

// Works out what each request had to contain, through rewinds and forks, and holds the model's record against that.
// It reads only plain facts from a log, and shares no code with the server's own account of a history.

const NUMBERED = /^Reply (\d+)\.$/;

/** Makes each reply name its request. Only the requests of such a script can be matched with their steps. */
export const numbering =
  (script: Script): Extract<Turn, (request: Request) => unknown> =>
  async (request): Promise<Reply> => {
    const turn = Array.isArray(script) ? script[request.number - 1] : script;
    const reply = typeof turn === "function" ? await turn(request) : turn;
    return { text: `Reply ${request.number}.`, ...reply };
  };

/** A child's outcome can quote a standing message that its parent never got. That is no telling of it. */
export const withoutQuotes = (text: string): string => text.replaceAll(/\[Tiller: .* told it.*\]\n.*/g, "");

export const timesTold = (request: Request, text: string): number =>
  withoutQuotes([request.userText, ...request.results].join("\n")).split(text).length - 1;

/** What a model should have before it at one moment. */
export type Memory = {
  replies: string[];
  /** The texts of the messages and the answers, by their ids. */
  said: Map<string, string>;
  /** The ids of all the messages, with those of rules, whose words are not their own and so cannot be counted. */
  carried: Set<string>;
  children: Set<string>;
  /** The latest request that is known. Later ones begin with it. */
  request: Request | undefined;
};

const copyOf = (memory: Memory): Memory => ({
  replies: [...memory.replies],
  said: new Map(memory.said),
  carried: new Set(memory.carried),
  children: new Set(memory.children),
  request: memory.request,
});

/** A change of model gives the calls new ids, and drops the reasoning. */
const contentOf = ({ items }: Request) =>
  items.flatMap((item) => {
    if (item.kind === "reasoning") return [];
    return item.kind === "call"
      ? `${item.name} ${JSON.stringify(item.input)}`
      : `${item.kind}: ${item.kind === "image" ? item.base64 : item.text}`;
  });

/** Follows one task's log, and checks each request to which a numbered reply was recorded. */
export class Recollection {
  /** As it was for the request of each step. */
  readonly atStep = new Map<number, Memory>();
  /** The request of the last step in the history, if that is known. */
  lastRequest: Request | undefined;
  memory: Memory;
  private beforeRewind: { memory: Memory; lastRequest: Request | undefined } | undefined;
  private forget: string[] = [];
  private readonly texts: Map<string, string>;
  private readonly undelivered = new Set<string>();
  private readonly children = new Set<string>();
  private readonly stuckQuestions = new Set<string>();
  private isCompacted = false;

  /** `requests` may include those of other tasks that have the same prompt. A fork begins with `inherited`. */
  constructor(
    events: TaskEvent[],
    private readonly messages: Message[],
    private readonly requests: Request[],
    inherited?: Memory,
  ) {
    this.texts = new Map(messages.flatMap(({ id, text, author }) => (author.kind === "rule" ? [] : [[id, text]])));
    this.memory = {
      replies: [...(inherited?.replies ?? [])],
      said: new Map([...(inherited?.said ?? [])].map(([id, text]) => [`inherited ${id}`, text])),
      carried: new Set(),
      children: new Set(),
      request: inherited?.request,
    };
    for (const event of events) this.follow(event);
  }

  private follow(event: TaskEvent): void {
    if (event.type === "step.opened") this.openStep(event);
    if (event.type === "reply.interrupted") this.addReply(event.step, event.text);
    if (event.type === "reply.recorded") {
      this.addReply(event.step, event.parts.map((part) => (part.type === "text" ? part.text : "")).join(""));
    }
    if (event.type === "question.opened" && event.question.kind === "stuck") this.stuckQuestions.add(event.question.id);
    if (event.type === "question.answered" && event.answer.text && !this.stuckQuestions.has(event.id)) {
      this.texts.set(event.id, event.answer.text);
      this.memory.said.set(event.id, event.answer.text);
    }
    if (event.type === "child.started" && !this.children.has(event.childId)) {
      this.children.add(event.childId);
      this.memory.children.add(event.childId);
    }
    if (event.type === "message.undelivered") for (const id of event.ids) this.undelivered.add(id);
    if (event.type === "history.compacted") this.isCompacted = true;
    if (event.type === "rewind.requested") this.forget = event.order.forget;
    if (event.type === "task.rewound") this.goBack(event.step);
  }

  private openStep({ step, messageIds }: EventOf<"step.opened">): void {
    const { memory } = this;
    for (const id of messageIds) {
      const text = this.texts.get(id);
      if (text) memory.said.set(id, text);
      memory.carried.add(id);
    }
    // A message that ends undelivered leaves the history, so the request that carried it is not repeated.
    for (const id of memory.carried.intersection(this.undelivered)) {
      memory.request = undefined;
      memory.said.delete(id);
      memory.carried.delete(id);
    }
    this.atStep.set(step, copyOf(memory));
    this.lastRequest = undefined;
  }

  private addReply(step: number, text: string): void {
    const number = Number(NUMBERED.exec(text)?.[1]);
    const request = this.requests.find((each) => each.number === number);
    const then = this.atStep.get(step);
    if (request && then && !this.isCompacted) {
      this.check(step, request, then);
      this.lastRequest = this.memory.request = then.request = request;
      this.memory.replies.push(text);
    }
  }

  private goBack(step: number | null): void {
    const { memory, lastRequest, beforeRewind } = this;
    const then = step === null ? beforeRewind?.memory : this.atStep.get(step);
    assert.ok(then, "a rewind goes to a moment that the task has had");
    this.beforeRewind = { memory, lastRequest };
    this.memory = copyOf(then);
    this.lastRequest = step === null ? beforeRewind?.lastRequest : undefined;
    for (const [id, text] of memory.said) if (!this.forget.includes(id)) this.memory.said.set(id, text);
    for (const id of memory.carried) this.memory.carried.add(id);
  }

  private check(step: number, request: Request, { replies, said, children, request: earlier }: Memory): void {
    const where = `request ${request.number}, of step ${step},`;
    assert.deepEqual(
      request.texts("assistant").filter((text) => NUMBERED.test(text)),
      replies,
      `${where} has the replies of the steps that stand, and none that is undone`,
    );
    if (earlier) {
      const start = contentOf(earlier);
      assert.deepEqual(contentOf(request).slice(0, start.length), start, `${where} begins with ${earlier.number}`);
    }
    const held = new Set(said.values());
    for (const text of held.union(new Set(this.texts.values()))) {
      const count = timesTold(request, text);
      assert.equal(count, held.has(text) ? 1 : 0, `${where} has "${text}" ${count} times`);
    }
    for (const id of this.children.difference(children))
      assert.equal(request.count(`subagent ${id}`), 0, `${where} says nothing of the undone subagent ${id}`);
    for (const { id, step: readIn, status, author } of this.messages)
      if (readIn === step && status === "delivered" && author.kind !== "rule")
        assert.ok(said.has(id) || this.forget.includes(id), `${where} has ${id}, as its receipt says`);
  }
}
