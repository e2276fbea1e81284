import type { Readable } from "node:stream";
import { request, type Dispatcher } from "undici";
import { LIMITS } from "@/server/core/limits";
import { coalesce } from "./coalesce";

/**
 * How many milliseconds arriving bytes may be buffered. It is called at each arrival, since someone may have opened the
 * task meanwhile.
 */
export type BatchInterval = () => number;

/**
 * Each request's interval, by its signal, which is the only thing of the caller's that the AI SDK's packages pass on to
 * `fetch`.
 */
export const batchIntervals = new WeakMap<AbortSignal, BatchInterval>();

type FetchSettings = {
  dispatcher: Dispatcher;
  /** How long the provider may send nothing. */
  silenceMs: number;
  /** Whether the provider's events are in a format that `coalesce` knows. */
  coalesces: boolean;
};

/**
 * A `fetch` for the AI SDK's provider packages, which passes on all the bytes of one interval as one chunk. Each chunk
 * crosses several web streams, and that costs far more than parsing it. The first and last bytes of a response are
 * passed on at once.
 */
export function batchingFetch({ dispatcher, silenceMs, coalesces }: FetchSettings): typeof fetch {
  return async (url, init = {}) => {
    const { statusCode, headers, body } = await request(url as string, {
      dispatcher,
      method: init.method,
      headers: init.headers as Record<string, string>,
      body: init.body as string,
      signal: init.signal,
      headersTimeout: silenceMs,
      bodyTimeout: silenceMs,
    });
    const tickMs = (init.signal && batchIntervals.get(init.signal)) ?? (() => 0);
    return new Response(batched(body, tickMs, coalesces && statusCode === 200 ? coalesce : (bytes) => bytes), {
      status: statusCode,
      headers: headers as Record<string, string>,
    });
  };
}

function batched(body: Readable, tickMs: () => number, prepare: (bytes: Buffer) => Buffer): ReadableStream<Uint8Array> {
  let buffered: Buffer[] = [];
  let tick: NodeJS.Timeout | undefined;
  let currentTickMs = 0;
  let open = true;
  let received = 0;
  return new ReadableStream({
    start(controller) {
      const flush = () => {
        if (open && buffered.length > 0) controller.enqueue(prepare(Buffer.concat(buffered)));
        clearTimeout(tick);
        tick = undefined;
        if (open && buffered.length > 0) {
          currentTickMs = tickMs();
          tick = setTimeout(flush, currentTickMs);
        }
        buffered = [];
      };
      const finish = (how: () => void) => {
        flush();
        clearTimeout(tick);
        if (open) how();
        open = false;
      };
      body.on("data", (bytes: Buffer) => {
        received += bytes.length;
        if (received > LIMITS.responseBytes) body.destroy(new Error("Its response is over the limit of 64 MiB"));
        buffered.push(bytes);
        // Bytes after a quiet interval go on at once, as they do when a new viewer has shortened the interval.
        if (!tick || tickMs() < currentTickMs / 2) flush();
      });
      body.on("end", () => finish(() => controller.close()));
      // An error discards what a stream has queued, so the reader first gets a turn to take the last text.
      body.on("error", (error) => finish(() => setImmediate(() => controller.error(error))));
    },
    cancel() {
      open = false;
      body.destroy();
    },
  });
}
