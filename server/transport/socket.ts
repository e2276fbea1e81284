import type { Server as HttpServer, IncomingMessage } from "node:http";
import { fromNodeHeaders } from "better-auth/node";
import { Server } from "socket.io";
import type { Access } from "@/server/auth/access";
import type { TaskEvent } from "@/server/core/events";
import { Id } from "@/server/core/inputs";
import { forScreen, type ClientFrames, type DraftPatch, type ServerFrames, type TasksFrame } from "@/server/core/live";
import type { TaskState } from "@/server/core/state";
import { summaryOf } from "@/server/core/views";
import type { Bus } from "@/server/live/bus";
import type { Drafts } from "@/server/live/drafts";

const TICK_MS = 40;
const PULSE_MS = 3000;
const MOST_WATCHED = 16;

const taskRoom = (id: string): string => `task:${id}`;
const credentialRoom = (credential: string): string => `credential:${credential}`;

/** Feeds browsers: each tick, one frame with every changed task, and one for each watched transcript that has news. */
export function attachSocket(http: HttpServer, { access, bus, drafts }: { access: Access; bus: Bus; drafts: Drafts }) {
  const credentials = new WeakMap<IncomingMessage, string>();
  const io = new Server<ClientFrames, ServerFrames>(http, {
    transports: ["websocket"],
    serveClient: false,
    destroyUpgrade: false,
    maxHttpBufferSize: 4096,
    // A page learns within this time that a silent connection is dead.
    pingInterval: 5000,
    pingTimeout: 10_000,
    allowRequest(request, answer) {
      if (access.refuseHost(request.headers.host)) return answer("forbidden", false);
      access.identify(fromNodeHeaders(request.headers), true).then(
        (caller) => {
          if (!caller.error) credentials.set(request, caller.value.credential);
          answer(caller.error?.code, !caller.error);
        },
        () => answer("unavailable", false),
      );
    },
  });

  const changed = new Map<string, TaskState>();
  const news = new Map<string, TaskEvent[]>();
  /** The tasks that are on some screen. */
  const watched = new Map<string, { read: () => DraftPatch | null; stop: () => void }>();
  let tick: NodeJS.Timeout | undefined;

  let frames = 0;

  function flush(heard?: TasksFrame["heard"]): void {
    clearTimeout(tick);
    tick = undefined;
    for (const [taskId, events] of news) {
      io.to(taskRoom(taskId)).emit("transcript", {
        taskId,
        events: events.map(forScreen),
        draft: watched.get(taskId)?.read() ?? null,
        output: drafts.output(taskId),
      });
    }
    if (changed.size > 0 || heard)
      io.emit("tasks", {
        number: (frames += 1),
        tasks: [...changed.values()].map(summaryOf),
        heard,
        outage: bus.outage,
      });
    news.clear();
    changed.clear();
  }

  function addNews(taskId: string, events: TaskEvent[]): void {
    if (!watched.has(taskId)) return;
    news.set(taskId, [...(news.get(taskId) ?? []), ...events]);
    tick ??= setTimeout(flush, TICK_MS);
  }

  /** A frame even when nothing has changed, from which a page can tell that it has missed one. */
  function pulse(): void {
    if (io.sockets.sockets.size === 0) return;
    const heard = drafts.heard();
    for (const taskId of Object.keys(heard)) addNews(taskId, []);
    flush(heard);
  }
  const pulses = setInterval(pulse, PULSE_MS);

  // No frame can say that a task is gone, so this skips a number, and every page loads afresh.
  bus.on("deleted", () => {
    frames += 1;
    changed.clear();
    pulse();
  });
  io.sockets.adapter
    .on("create-room", (room: string) => {
      const [, id] = /^task:(.*)/.exec(room) ?? [];
      if (id) watched.set(id, { read: drafts.reader(id), stop: drafts.follow(id, () => addNews(id, [])) });
    })
    .on("delete-room", (room: string) => {
      const [, id = ""] = /^task:(.*)/.exec(room) ?? [];
      watched.get(id)?.stop();
      watched.delete(id);
    });

  function hear(task: TaskState, events: TaskEvent[]): void {
    changed.set(task.id, task);
    addNews(task.id, events);
    tick ??= setTimeout(flush, TICK_MS);
  }

  io.on("connection", (socket) => {
    const unsubscribe = bus.subscribeToAll(hear);
    socket.on("disconnect", () => io.sockets.sockets.size === 0 && unsubscribe());
    void socket.join(credentialRoom(credentials.get(socket.request) ?? ""));
    socket.emit("tasks", { number: frames, tasks: [], heard: drafts.heard(), outage: bus.outage });
    socket.on("watch", (taskId) => {
      if (!Id.safeParse(taskId).success || socket.rooms.size > MOST_WATCHED + 2) return;
      void socket.join(taskRoom(taskId));
      socket.emit("transcript", { taskId, events: [], draft: drafts.reader(taskId)(), output: drafts.output(taskId) });
    });
    socket.on("unwatch", (taskId) => {
      if (Id.safeParse(taskId).success) void socket.leave(taskRoom(taskId));
    });
  });

  return {
    disconnect: (credential: string) => io.in(credentialRoom(credential)).disconnectSockets(true),
    close(): void {
      clearTimeout(tick);
      clearInterval(pulses);
      io.engine.close();
    },
  };
}
