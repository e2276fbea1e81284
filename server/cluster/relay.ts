import { createAdapter } from "@socket.io/postgres-adapter";
import type { Logger } from "pino";
import { Server } from "socket.io";
import type { DraftPatch, LiveOutput } from "@/server/core/frames";
import type { Result } from "@/server/core/refusal";
import type { Instant } from "@/server/core/time";
import type { Announcements } from "@/server/live/bus";
import { openPool } from "@/server/store/postgres";

/** A task has new events after this sequence number. */
export type CommitNotice = [taskId: string, rootId: string, after: number];

export type HostCall = { name: string; args: unknown[] };

/**
 * What servers tell each other, by topic. Any message may be lost or reordered, so nothing that is stored depends on
 * one.
 */
type RelayMessages = {
  commits: CommitNotice[];
  jobs: null;
  /** The tasks whose drafts a server wants, and those of which it wants the whole. */
  following: { ids: string[]; whole: string[] };
  drafts: { taskId: string; draft: DraftPatch | null; output: LiveOutput | null }[];
  heard: Record<string, Instant>;
  announcement: [topic: keyof Announcements, payload: unknown];
  /** The five messages of a call from one server to another. `server` names a process. */
  probe: { id: string; host: string };
  probeAnswer: { id: string; server: string; isRunning: boolean };
  call: { id: string; server: string; call: HostCall };
  callCancelled: string;
  callResult: { id: string; result: Result<unknown> };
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

  send<T extends keyof RelayMessages>(topic: T, message: RelayMessages[T]): void {
    // As text, since the adapter would send a large message in a form that has no lone surrogates.
    this.io.serverSideEmit(topic, JSON.stringify(message));
  }

  on<T extends keyof RelayMessages>(topic: T, listener: (message: RelayMessages[T]) => void): void {
    this.io.on<string>(topic, (json: string) => listener(JSON.parse(json) as RelayMessages[T]));
  }
}

/** Returns a function that schedules `flush` for a tick later. Further calls within that tick add nothing. */
export function batched(tickMs: number, flush: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  return () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      flush();
    }, tickMs);
  };
}
