import { EventEmitter } from "node:events";
import { text } from "node:stream/consumers";
import { listen } from "@/test/support/http";
import { chat } from "@/test/support/wire/chat";

/** What a task's prompt asks of the benchmark's model. */
export type Workload = {
  steps: number;
  chunks: number;
  calls?: number;
  chunksASecond?: number;
  /** Each chunk is the time at which it was sent. */
  stamped?: boolean;
  /** Its calls wait at this gate of the lab's. */
  gate?: string;
};

/** A task that streams for as long as any measurement lasts. */
export const STREAM = { steps: 100_000, chunks: 200, chunksASecond: 50 };

export const promptFor = (key: string, workload: Workload): string => `<<${key} ${btoa(JSON.stringify(workload))}>>`;

const TICK_MS = 20;
const STAMP = "@stamp";

/**
 * Starts the benchmark's model, which only counts requests. The tests' model validates every history, and that would
 * cost more than what is measured.
 */
export async function startModel() {
  const served = new Map<string, number>();
  /** Emits "request KEY" and "aborted KEY". */
  const events = new EventEmitter();
  const paced = new Set<() => void>();
  const ticker = setInterval(() => paced.forEach((send) => send()), TICK_MS);

  const server = await listen(async (request, response) => {
    const body = await text(request);
    const [, key = "", encoded = ""] = /<<(\S+) (\S+)>>/.exec(body) ?? [];
    const { steps, chunks, calls = 1, chunksASecond, stamped, gate } = JSON.parse(atob(encoded)) as Workload;
    const isSummary = body.includes("Write the summary now");
    const step = (served.get(key) ?? 0) + 1;
    if (!isSummary) served.set(key, step);
    events.emit(`request ${key}`);
    response.on("close", () => response.writableFinished || events.emit(`aborted ${key}`));

    const { opening, rest } = chat.write({
      reasoning: undefined,
      signature: `reply${step}`,
      chunks: Array.from({ length: chunks }, (_, index) =>
        stamped ? `${STAMP} ` : `${((step * 997 + index) % 10_000).toString().padStart(4, "w")} `,
      ),
      calls: Array.from({ length: isSummary || step >= steps ? 0 : calls }, (_, index) => ({
        id: `call_${step}_${index}`,
        name: gate ? "lab__work" : "report_progress",
        json: gate ? `{"gate":"${gate}"}` : `{"message":"Step ${step}"}`,
      })),
      inputTokens: Math.ceil(body.length / 4),
      outputTokens: chunks,
      truncated: false,
    });
    const frames = [...opening, ...rest].map((event) => `data: ${JSON.stringify(event)}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (!chunksASecond) {
      for (const frame of frames) response.write(frame);
      return response.end();
    }
    const start = performance.now();
    let sent = 0;
    const send = () => {
      for (
        const due = Math.min(frames.length, ((performance.now() - start) * chunksASecond) / 1000);
        sent < due;
        sent += 1
      )
        response.write(stamped ? (frames[sent] ?? "").replace(STAMP, `t${Date.now()}`) : (frames[sent] ?? ""));
      if (sent === frames.length && paced.delete(send)) response.end();
    };
    paced.add(send);
    return response.on("close", () => paced.delete(send));
  });

  return {
    url: server.url,
    served,
    events,
    close() {
      clearInterval(ticker);
      server.close();
    },
  };
}

export type BenchModel = Awaited<ReturnType<typeof startModel>>;
