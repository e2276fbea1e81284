import type { Glance } from "@/server/core/frames";
import { latestWordsOf } from "@/server/core/highlights";
import { runningCalls } from "@/server/core/readiness";
import type { TaskState } from "@/server/core/state";
import { privateTo, sees, type Reader } from "@/server/core/team";
import type { Bus } from "@/server/live/bus";
import { CARD_TICK_MS, type Drafts } from "@/server/live/drafts";

/** Lets the cards that a page has just asked for go in one frame. */
const GATHER_MS = 20;

type Deps = { bus: Bus; drafts: Drafts; loadTask: (id: string) => Promise<TaskState | null> };

type Card = { task?: TaskState; sent?: string; stop: () => void };

function glanceOf(task: TaskState, drafts: Drafts): Glance {
  const { plan, message, subjects } = task.highlights;
  const draft = task.phase === "request" ? drafts.textOf(task) : "";
  const [call, another] = runningCalls(task);
  return {
    plan,
    message,
    words: latestWordsOf(draft) || latestWordsOf(task.lastText),
    streaming: draft !== "",
    subject: (call && !another && subjects[call.index]) || null,
  };
}

/** Feeds the cards that one page has on screen: at most one frame a tick, with the cards that have changed. */
export class Glances {
  private readonly cards = new Map<string, Card>();
  private readonly changed = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private sentAt = 0;

  constructor(
    private readonly deps: Deps,
    private readonly reader: Reader,
    private readonly send: (glances: Record<string, Glance>) => void,
  ) {}

  /** Follows these tasks, and no others. */
  follow(ids: string[]): void {
    for (const [id, { stop }] of this.cards) if (!ids.includes(id) && this.cards.delete(id)) stop();
    for (const id of ids) if (!this.cards.has(id)) this.open(id);
  }

  close(): void {
    this.follow([]);
    clearTimeout(this.timer);
  }

  private open(id: string): void {
    const { bus, drafts, loadTask } = this.deps;
    const take = (task: TaskState | null) => {
      if (!task || this.cards.get(id) !== card || task.seq < (card.task?.seq ?? 0)) return;
      card.task = task;
      this.noteChange(id);
    };
    const stops = [bus.subscribe(id, take), drafts.follow(id, () => this.noteChange(id), "card")];
    const card: Card = { stop: () => stops.forEach((stop) => stop()) };
    this.cards.set(id, card);
    void loadTask(id).then(take);
  }

  private noteChange(id: string): void {
    this.changed.add(id);
    this.timer ??= setTimeout(() => this.flush(), Math.max(GATHER_MS, this.sentAt + CARD_TICK_MS - performance.now()));
  }

  private flush(): void {
    this.timer = undefined;
    const glances: [string, Glance][] = [];
    for (const id of this.changed) {
      const card = this.cards.get(id);
      if (!card?.task || !sees(this.reader, privateTo(card.task))) continue;
      const glance = glanceOf(card.task, this.deps.drafts);
      const json = JSON.stringify(glance);
      if (json !== card.sent) glances.push([id, glance]);
      card.sent = json;
    }
    this.changed.clear();
    if (glances.length === 0) return;
    this.sentAt = performance.now();
    this.send(Object.fromEntries(glances));
  }
}
