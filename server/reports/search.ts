import { Mutex } from "async-mutex";
import PQueue from "p-queue";
import type { Logger } from "pino";
import { inGroups } from "@/server/core/event-groups";
import type { TaskEvent } from "@/server/core/events";
import type { SearchQuery } from "@/server/core/inputs";
import { fullText } from "@/server/core/message-content";
import { callsOf, parseInput, textOf } from "@/server/core/reply";
import type { SearchHit } from "@/server/core/reports";
import type { Page } from "@/server/core/shapes";
import { rootOf } from "@/server/core/state";
import type { Reader } from "@/server/core/team";
import { nameOf, summaryOf } from "@/server/core/views";
import type { Bus } from "@/server/live/bus";
import type { SearchIndex } from "@/server/store/search-index";
import type { Store } from "@/server/store/store";

const HITS = 30;
const LAST_PASSAGE = 2 ** 31 - 1;
const BATCH_EVENTS = 200;
const TASKS_AT_ONCE = 8;
const INDEX_DELAY_MS = 15_000;

const stringsIn = (value: unknown): string[] =>
  typeof value === "string"
    ? [value]
    : typeof value === "object" && value !== null
      ? Object.values(value).flatMap(stringsIn)
      : [];

const wordsOfCall = ({ tool, input }: { tool: string; input: string }): string =>
  [tool, ...stringsIn(parseInput(input))].join("\n");

const isNotSearched = inGroups(
  "control",
  "environment",
  "step",
  "result",
  "context",
  "receipt",
  "rewind",
  "question",
  "child",
  "report",
  "bookkeeping",
);

/** The text by which an event can be found. */
function wordsOf(event: TaskEvent): string {
  if (isNotSearched(event)) return "";
  switch (event.type) {
    case "task.created":
      return `${event.name ?? ""}\n${event.prompt}`;
    case "task.renamed":
      return event.name ?? "";
    case "task.failed":
      return event.error;
    case "message.queued":
    case "message.edited":
      return fullText({ ...event, text: event.text ?? "" });
    case "input.observed":
    case "reply.interrupted":
      return event.text;
    case "reply.recorded":
      return [textOf(event.parts), textOf(event.parts, "reasoning"), ...callsOf(event.parts).map(wordsOfCall)].join(
        "\n",
      );
    case "call.observed":
      return wordsOfCall(event);
    case "call.finished":
      return event.output;
    case "task.continued":
    case "failure.detected":
    case "task.completed":
    case "task.cancelled":
    case "model.changed":
    case "option.chosen":
    case "approvals.changed":
    case "rules.added":
    case "rule.revoked":
    case "call.started":
    case "call.waiting":
      return "";
  }
}

function excerptOf(text: string, [term = ""]: string[]): SearchHit["excerpt"] {
  const match = new RegExp(term.replaceAll(/[^\p{L}\p{N}]+/gu, "[^\\p{L}\\p{N}]{0,9}"), "iu").exec(text);
  const [from, to] = match ? [match.index, match.index + match[0].length] : [0, 0];
  const flat = (part: string) => part.replaceAll(/\s+/g, " ").toWellFormed();
  return [
    (from > 30 ? "…" : "") + flat(text.slice(Math.max(0, from - 30), from)),
    flat(text.slice(from, to)),
    flat(text.slice(to, to + 120)),
  ];
}

/** Search over all transcripts. Indexing is kept out of each commit: it follows in batches, and catches up before a search. */
export class Search {
  private readonly indexing = new Mutex();
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly words: SearchIndex,
    private readonly store: Store,
    bus: Bus,
    log: Logger,
  ) {
    const later = () => {
      this.timer ??= setTimeout(() => {
        this.timer = undefined;
        this.catchUp().catch((error: unknown) => log.error({ err: error }, "The search index could not be updated"));
      }, INDEX_DELAY_MS);
    };
    bus.subscribeToOwn(later);
    later();
  }

  async find(reader: Reader, { q, cursor }: SearchQuery): Promise<Page<SearchHit>> {
    await this.catchUp();
    const terms = q.split(/\s+/).filter((term) => /[\p{L}\p{N}]/u.test(term));
    const found = terms.length > 0 ? await this.words.find(reader, terms, HITS + 1, cursor || LAST_PASSAGE) : [];
    const page = found.slice(0, HITS);
    const hits = await Promise.all(page.map(({ taskId, seq }) => this.describe(taskId, seq, terms)));
    return { items: hits.filter((hit) => hit !== null), next: found.length > HITS ? String(page.at(-1)?.id) : null };
  }

  close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    return this.indexing.waitForUnlock();
  }

  private async describe(taskId: string, seq: number, terms: string[]): Promise<SearchHit | null> {
    const [task, [event]] = await Promise.all([this.store.state(taskId), this.store.events(taskId, seq - 1, 1)]);
    if (!task || !event) return null;
    let step = ("step" in event ? event.step : null) ?? (await this.store.stepAt(taskId, seq));
    if (event.type === "message.queued" || event.type === "message.edited") {
      const message = (await this.store.message(taskId, event.id))?.message;
      if (!message || message.text !== event.text) return null;
      // A message that still waits is shown after the latest step.
      step = message.step ?? (message.status === "queued" ? Math.max(1, task.step) : step);
    }
    const root = task.ancestors.length > 0 ? await this.store.state(rootOf(task)) : null;
    const path = [...(root ? [root] : []), task].map((each) => nameOf(summaryOf(each)));
    return { taskId, path, seq, step, excerpt: excerptOf(wordsOf(event), terms) };
  }

  private catchUp(): Promise<void> {
    return this.indexing.runExclusive(async () => {
      const tasks = this.closed ? [] : await this.words.unindexed();
      // Tasks that are indexed side by side share their commits.
      await new PQueue({ concurrency: TASKS_AT_ONCE }).addAll(tasks.map((task) => () => this.index(task)));
    });
  }

  private async index({ id, indexed }: { id: string; indexed: number }): Promise<void> {
    for (let from = indexed, read = BATCH_EVENTS; read === BATCH_EVENTS && !this.closed; from += read) {
      const events = await this.store.events(id, from, BATCH_EVENTS);
      read = events.length;
      const passages = events.map((event) => ({ seq: event.seq, text: wordsOf(event) })).filter(({ text }) => text);
      if (!(await this.words.add(id, from, from + read, passages))) return;
    }
  }
}
