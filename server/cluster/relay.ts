import { createAdapter } from "@socket.io/postgres-adapter";
import type { Logger } from "pino";
import { Server } from "socket.io";
import type { DraftPatch, LiveOutput } from "@/server/core/frames";
import type { Instant } from "@/server/core/time";
import type { Announcements } from "@/server/live/bus";
import { openPool } from "@/server/store/postgres";

/** What servers tell each other. Any of it may be lost or reordered, so it only ever hastens what the database says. */
type News = {
  commits: [taskId: string, rootId: string, after: number][];
  jobs: null;
  /** The tasks whose drafts a server wants, and those of which it wants the whole. */
  following: { ids: string[]; whole: string[] };
  drafts: { taskId: string; draft: DraftPatch | null; output: LiveOutput | null }[];
  heard: Record<string, Instant>;
  announcement: [topic: keyof Announcements, payload: unknown];
};

/** A Socket.IO server with no clients, which talks to those of the other servers through PostgreSQL. */
export class Relay {
  private readonly io: Server;

  constructor(url: string, log: Logger) {
    const pool = openPool(url, 3);
    // The adapter never gives back the connection that it listened on, so each restart of the database would cost one.
    pool.on("connect", (client) =>
      client.on("end", () => {
        try {
          client.release(true);
        } catch {
          // It was another of the pool's, which its user has given back.
        }
      }),
    );
    const errorHandler = (error: Error) => log.debug({ err: error }, "News for the other servers was lost");
    this.io = new Server({ adapter: createAdapter(pool, { errorHandler }) });
  }

  send<T extends keyof News>(topic: T, news: News[T]): void {
    // As text, since the adapter would send a large message in a form that has no lone surrogates.
    this.io.serverSideEmit(topic, JSON.stringify(news));
  }

  on<T extends keyof News>(topic: T, listener: (news: News[T]) => void): void {
    this.io.on<string>(topic, (json: string) => listener(JSON.parse(json) as News[T]));
  }
}

/** Gives a function that has `flush` called once, a tick after the first of any number of calls. */
export function batched(tickMs: number, flush: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  return () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      flush();
    }, tickMs);
  };
}
