import type { Report, Usage } from "../api.js";
import { clip, LONGEST_TEXT, toJson } from "./text.js";

const BOUND = { reports: 10_000, bytes: 16 * 2 ** 20 };
const BATCH = { reports: 200, bytes: 2 ** 20 };

type Delta = Extract<Report, { delta: string }>;
type Entry = { report: Report; bytes: number; essential: boolean };

/** Something to do once the reports before it are stored, and before those after it are. */
export type Errand = () => Promise<void>;

/** The reports that the server does not have yet. */
export class Outbox {
  private readonly queue: (Entry | Errand)[] = [];
  /** The end of the reply that is streaming. Any other report makes it out of date. */
  private deltas: Delta[] = [];
  /** Sent and not confirmed, so it must be sent again as it is. */
  private batch: { number: number; entries: Entry[] } | null = null;
  private number = 0;
  private bytes = 0;
  private batchSize = BATCH.reports;
  private dropped: { count: number; usage?: Usage } = { count: 0 };

  /** Whether anything waits behind the batch that is being sent. */
  get hasMore(): boolean {
    return this.queue.length + this.deltas.length > 0;
  }

  get isEmpty(): boolean {
    return !this.batch && !this.hasMore;
  }

  /** At the bound the oldest reports give way, but for the `essential` ones. */
  add(report: Report, essential: boolean): void {
    if ("delta" in report) return this.addDelta(report);
    this.deltas = [];
    const entry = entryOf(report, essential);
    this.queue.push(entry);
    this.bytes += entry.bytes;
    while (this.bytes > BOUND.bytes || this.queue.length > BOUND.reports) {
      const index = this.queue.findIndex((each) => typeof each !== "function" && !each.essential);
      if (index === -1) return;
      this.drop(this.queue.splice(index, 1)[0] as Entry);
    }
  }

  addErrand(errand: Errand): void {
    this.queue.push(errand);
  }

  /** One that throws stays first. */
  async runErrands(): Promise<void> {
    for (let [first] = this.queue; !this.batch && typeof first === "function"; [first] = this.queue) {
      await first();
      this.queue.shift();
    }
  }

  /** The same batch until it is confirmed or rejected. */
  next(): { number: number; reports: Report[] } {
    this.batch ??= { number: (this.number += 1), entries: this.cut() };
    return { number: this.batch.number, reports: this.batch.entries.map(({ report }) => report) };
  }

  confirm(): void {
    this.batch = null;
    this.batchSize = Math.min(BATCH.reports, this.batchSize * 2);
  }

  /** Halves a batch that the server will not take, until the report at fault is alone. Then drops and gives it. */
  reject(): Report | undefined {
    const entries = this.batch?.entries ?? [];
    this.batch = null;
    if (entries.length <= 1) return entries[0]?.report;
    this.batchSize = Math.ceil(entries.length / 2);
    this.queue.unshift(...entries);
    for (const { bytes } of entries) this.bytes += bytes;
    return undefined;
  }

  private addDelta({ type, delta }: Delta): void {
    const known = this.deltas.find((each) => each.type === type);
    if (!known) this.deltas.push({ type, delta: clip(delta) });
    else if (known.delta.length + delta.length <= LONGEST_TEXT) known.delta += delta;
  }

  private cut(): Entry[] {
    const entries = this.takeLosses().map((report) => entryOf(report, true));
    let bytes = 0;
    for (let [first] = this.queue; first && typeof first !== "function"; [first] = this.queue) {
      if (entries.length >= this.batchSize || (bytes > 0 && bytes + first.bytes > BATCH.bytes)) break;
      this.queue.shift();
      entries.push(first);
      bytes += first.bytes;
    }
    this.bytes -= bytes;
    if (this.queue.length > 0 || entries.length >= this.batchSize) return entries;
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
      outputTokens: sum.outputTokens + more.outputTokens,
      costUsd: sum.costUsd === null || more.costUsd === null ? null : sum.costUsd + more.costUsd,
    };
  }

  private takeLosses(): Report[] {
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
