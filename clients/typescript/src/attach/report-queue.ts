import type { Report, Usage } from "../api.js";
import { clip, LONGEST_TEXT, toJson } from "./text.js";

const QUEUE_LIMIT = { reports: 10_000, bytes: 16 * 2 ** 20 };
const BATCH_LIMIT = { reports: 200, bytes: 2 ** 20 };

type Delta = Extract<Report, { delta: string }>;
type Entry = { report: Report; bytes: number; essential: boolean };

/**
 * Work that runs after the reports before it are stored, and before those after it are sent, such as registering a
 * child.
 */
export type Barrier = () => Promise<void>;

/** The reports that the server does not have yet. */
export class ReportQueue {
  private readonly items: (Entry | Barrier)[] = [];
  /** The unsent text of the reply that is streaming. Any other report makes it out of date. */
  private deltas: Delta[] = [];
  /** Sent and not confirmed, so it must be sent again as it is. */
  private batch: { number: number; entries: Entry[] } | null = null;
  private number = 0;
  private bytes = 0;
  private batchSize = BATCH_LIMIT.reports;
  private dropped: { count: number; usage?: Usage } = { count: 0 };

  /** Whether anything waits behind the batch that is being sent. */
  get hasMore(): boolean {
    return this.items.length + this.deltas.length > 0;
  }

  get isEmpty(): boolean {
    return !this.batch && !this.hasMore;
  }

  /** Queues a report. When the queue is full the oldest reports are dropped, except the `essential` ones. */
  add(report: Report, essential: boolean): void {
    if ("delta" in report) return this.addDelta(report);
    this.deltas = [];
    const entry = entryOf(report, essential);
    this.items.push(entry);
    this.bytes += entry.bytes;
    while (this.bytes > QUEUE_LIMIT.bytes || this.items.length > QUEUE_LIMIT.reports) {
      const index = this.items.findIndex((each) => typeof each !== "function" && !each.essential);
      if (index === -1) return;
      this.drop(this.items.splice(index, 1)[0] as Entry);
    }
  }

  addBarrier(barrier: Barrier): void {
    this.items.push(barrier);
  }

  /** Runs the barriers at the front of the queue. One that throws stays there, to be run again. */
  async runBarriers(): Promise<void> {
    for (let [first] = this.items; !this.batch && typeof first === "function"; [first] = this.items) {
      await first();
      this.items.shift();
    }
  }

  /** The same batch until it is confirmed or rejected. */
  next(): { number: number; reports: Report[] } {
    if (!this.batch) {
      this.number += 1;
      this.batch = { number: this.number, entries: this.takeBatch() };
    }
    return { number: this.batch.number, reports: this.batch.entries.map(({ report }) => report) };
  }

  confirm(): void {
    this.batch = null;
    this.batchSize = Math.min(BATCH_LIMIT.reports, this.batchSize * 2);
  }

  /**
   * Handles a batch that the server refused. It is sent again in halves, until the refused report is alone. That one is
   * dropped and returned.
   */
  reject(): Report | undefined {
    const entries = this.batch?.entries ?? [];
    this.batch = null;
    if (entries.length <= 1) return entries[0]?.report;
    this.batchSize = Math.ceil(entries.length / 2);
    this.items.unshift(...entries);
    for (const { bytes } of entries) this.bytes += bytes;
    return undefined;
  }

  private addDelta({ type, delta }: Delta): void {
    const known = this.deltas.find((each) => each.type === type);
    if (!known) this.deltas.push({ type, delta: clip(delta) });
    else if (known.delta.length + delta.length <= LONGEST_TEXT) known.delta += delta;
  }

  private takeBatch(): Entry[] {
    const entries = this.reportsOfDropped().map((report) => entryOf(report, true));
    let bytes = 0;
    for (let [first] = this.items; first && typeof first !== "function"; [first] = this.items) {
      if (entries.length >= this.batchSize || (bytes > 0 && bytes + first.bytes > BATCH_LIMIT.bytes)) break;
      this.items.shift();
      entries.push(first);
      bytes += first.bytes;
    }
    this.bytes -= bytes;
    if (this.items.length > 0 || entries.length >= this.batchSize) return entries;
    return [...entries, ...this.deltas.splice(0).map((delta) => entryOf(delta, false))];
  }

  private drop({ report, bytes }: Entry): void {
    this.bytes -= bytes;
    this.dropped.count += 1;
    if (report.type !== "usage") return;
    const sum = this.dropped.usage ?? { inputTokens: 0, outputTokens: 0, costUsd: 0 };
    const more = report.usage;
    this.dropped.usage = {
      inputTokens: sum.inputTokens + more.inputTokens,
      cachedTokens: (sum.cachedTokens ?? 0) + (more.cachedTokens ?? 0),
      outputTokens: sum.outputTokens + more.outputTokens,
      costUsd: sum.costUsd === null || more.costUsd === null ? null : sum.costUsd + more.costUsd,
    };
  }

  private reportsOfDropped(): Report[] {
    const { count, usage } = this.dropped;
    if (count === 0) return [];
    this.dropped = { count: 0 };
    const note: Report = { type: "progress", text: `${count} of its reports were dropped while Tiller was away.` };
    return usage ? [note, { type: "usage", usage }] : [note];
  }
}

function entryOf(report: Report, essential: boolean): Entry {
  const fields = Object.entries(report).map(([key, value]) => [key, typeof value === "string" ? clip(value) : value]);
  const json = toJson(Object.fromEntries(fields));
  // A copy, since a slice of a string keeps all of the original in memory.
  return { report: JSON.parse(json) as Report, bytes: Buffer.byteLength(json), essential };
}
