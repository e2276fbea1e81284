import type { TaskEvent } from "@/server/core/events";
import type { DraftPatch, TranscriptFrame } from "@/server/core/frames";
import { forScreen } from "@/server/core/live";
import type { Drafts } from "@/server/live/drafts";

/** Lets the pieces of one batch of a reply, or the commits of one moment, go in one frame. */
const GATHER_MS = 2;

type Feed = {
  read: () => DraftPatch | null;
  stop: () => void;
  events: TaskEvent[];
  sentAt: number;
  timer?: NodeJS.Timeout;
};

/** Sends the frames of each transcript that is on a screen. A change goes out at once, but at most one frame a tick. */
export class Transcripts {
  private readonly feeds = new Map<string, Feed>();

  constructor(
    private readonly drafts: Drafts,
    private readonly send: (frame: TranscriptFrame) => void,
  ) {}

  get watched(): string[] {
    return [...this.feeds.keys()];
  }

  open(taskId: string): void {
    const stop = this.drafts.follow(taskId, () => this.add(taskId));
    this.feeds.set(taskId, { read: this.drafts.reader(taskId), stop, events: [], sentAt: 0 });
  }

  close(taskId: string): void {
    const feed = this.feeds.get(taskId);
    feed?.stop();
    clearTimeout(feed?.timer);
    this.feeds.delete(taskId);
  }

  add(taskId: string, events: TaskEvent[] = []): void {
    const feed = this.feeds.get(taskId);
    if (!feed) return;
    for (const event of events) feed.events.push(event);
    if (feed.timer) return;
    // The provider's stream is read once a tick too. Waiting a little less keeps its text from missing this frame.
    const wait = feed.sentAt + this.drafts.tickMsOf(taskId) * 0.8 - performance.now();
    feed.timer = setTimeout(() => this.flush(taskId), Math.max(GATHER_MS, wait));
  }

  /** Sends what a task has waiting, if anything. */
  flush(taskId: string): void {
    const feed = this.feeds.get(taskId);
    if (!feed?.timer) return;
    clearTimeout(feed.timer);
    Object.assign(feed, { timer: undefined, sentAt: performance.now() });
    this.send({
      taskId,
      events: feed.events.splice(0).map(forScreen),
      draft: feed.read(),
      output: this.drafts.output(taskId),
    });
  }
}
