import { setTimeout as sleep } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import type { Event, StreamFrame, TaskSummary } from "./api.js";
import { isOutage, messageOf, TillerError } from "./errors.js";
import { backoffMs, type Http } from "./http.js";

export type StreamOptions = {
  /** This task and all under it, from their first events. Without it: every task, from now on. */
  task?: string;
  /** Only events from this time on. */
  since?: Date;
  /** Ends the stream, without an error. */
  signal?: AbortSignal;
};

export type StreamItem =
  /** `task` is its latest state, which may be ahead of the event. */
  | { type: "event"; event: Event; task: TaskSummary }
  /** More of the reply that the followed task is writing. Its `reply.recorded` event has the whole. */
  | { type: "text"; taskId: string; step: number; attempt: number; text: string }
  /** All that happened before this connection has been given. */
  | { type: "connected" }
  | { type: "disconnected"; error: TillerError };

/** A new connection starts a little before the last one ended, so what it repeats is skipped by number. */
export async function* stream(http: Http, { task, signal, ...options }: StreamOptions): AsyncGenerator<StreamItem> {
  const latest = new Map<string, Event>();
  let since = options.since?.toISOString();
  let seenDraft = { key: "", length: 0 };
  let state: "new" | "connected" | "disconnected" = "new";

  for (let failures = 0; ; failures += 1) {
    try {
      for await (const frame of framesOf(await http.open("streamEvents", { query: { task, since }, signal }))) {
        if (frame.type === "events") {
          for (const event of frame.events) {
            if (event.seq <= (latest.get(frame.task.id)?.seq ?? 0)) continue;
            latest.set(frame.task.id, { seq: event.seq, type: event.type, at: event.at });
            yield { type: "event", event, task: frame.task };
          }
        } else if (frame.type === "draft") {
          const { taskId, step, attempt, offset } = frame;
          const key = `${step} ${attempt}`;
          const known = key === seenDraft.key ? seenDraft.length : 0;
          const text = frame.text.slice(Math.max(0, known - offset));
          seenDraft = { key, length: known + text.length };
          if (text) yield { type: "text", taskId, step, attempt, text };
        } else if (frame.type === "pulse") {
          if (frame.since > (since ?? "")) since = frame.since;
          for (const [id, { at }] of latest) if (at < frame.since) latest.delete(id);
          if (state !== "connected") yield { type: "connected" };
          state = "connected";
          failures = 0;
        }
      }
      throw new TillerError("unreachable", "Tiller closed the stream.");
    } catch (error) {
      if (signal?.aborted) return;
      if (!isOutage(error) || (state === "new" && latest.size === 0)) throw error;
      if (state !== "disconnected") yield { type: "disconnected", error };
      state = "disconnected";
      await sleep(backoffMs(failures), undefined, { signal }).catch(() => {});
    }
  }
}

async function* framesOf(chunks: AsyncIterable<string>): AsyncGenerator<StreamFrame> {
  const frames: StreamFrame[] = [];
  const parser = createParser({ onEvent: ({ data }) => frames.push(JSON.parse(data) as StreamFrame) });
  try {
    for await (const chunk of chunks) {
      parser.feed(chunk);
      yield* frames.splice(0);
    }
  } catch (cause) {
    throw new TillerError("unreachable", `The stream from Tiller broke: ${messageOf(cause)}.`, { cause });
  }
}
