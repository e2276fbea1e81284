import type { Server as HttpServer, IncomingMessage } from "node:http";
import { fromNodeHeaders } from "better-auth/node";
import { LRUCache } from "lru-cache";
import { Server, type Socket } from "socket.io";
import type { Access, Caller, OpenConnection } from "@/server/auth/access";
import type { TaskEvent } from "@/server/core/events";
import { MOST_GLANCES, type ClientFrames, type ServerFrames, type TasksFrame } from "@/server/core/frames";
import { Id } from "@/server/core/inputs";
import type { TaskState } from "@/server/core/state";
import { restrictedAccountOf, privateTo, sees } from "@/server/core/team";
import { summaryOf } from "@/server/core/views";
import type { Bus } from "@/server/live/bus";
import type { Drafts } from "@/server/live/drafts";
import { Viewers, type TaskViews } from "@/server/live/viewers";
import type { Store } from "@/server/store/store";
import { Audiences, type Audience } from "./audiences";
import { Glances } from "./glances";
import { Transcripts } from "./transcripts";

/** The time between two `tasks` frames. It grows with the number of browsers, since a frame costs a write for each. */
const TICK_MS = { shortest: 40, perBrowser: 3, longest: 300 };
const PULSE_MS = 3000;
const MOST_WATCHED = 16;

const taskRoom = (id: string): string => `task:${id}`;
const readerRoom = (account: string): string => `reader:${account}`;

const CardIds = Id.array().max(MOST_GLANCES);

type SocketDeps = { access: Access; bus: Bus; drafts: Drafts; store: Store };
type LastStreamed = NonNullable<TasksFrame["lastStreamed"]>;

/** Feeds browsers: each tick, one frame with every changed task, and one for each watched transcript that has news. */
export function attachSocket(http: HttpServer, { access, bus, drafts, store }: SocketDeps) {
  const callers = new WeakMap<IncomingMessage, Caller>();
  const io = new Server<ClientFrames, ServerFrames>(http, {
    transports: ["websocket"],
    serveClient: false,
    destroyUpgrade: false,
    maxHttpBufferSize: 8192,
    // A page learns within this time that a silent connection is dead.
    pingInterval: 5000,
    pingTimeout: 10_000,
    allowRequest(request, answer) {
      if (access.refuseHostHeader(request.headers.host)) return answer("forbidden", false);
      access.identify(fromNodeHeaders(request.headers), true).then(
        (caller) => {
          if (!caller.error) callers.set(request, caller.value);
          answer(caller.error?.code, !caller.error);
        },
        () => answer("unavailable", false),
      );
    },
  });
  const audiences = new Audiences(io);

  // A socket is closed when its caller's credential ends or their role changes. The page then connects again by itself,
  // and is checked afresh.
  const connections = new WeakMap<IncomingMessage, OpenConnection>();
  io.engine.on("connection", (connection: Socket["conn"]) => {
    const caller = callers.get(connection.request);
    if (!caller) return connection.close();
    const tracked = access.trackConnection(caller);
    connections.set(connection.request, tracked);
    tracked.signal.addEventListener("abort", () => connection.close());
    connection.on("close", tracked.end);
  });

  const changed = new Map<string, TaskState>();
  const transcripts = new Transcripts(drafts, (frame) => io.to(taskRoom(frame.taskId)).emit("transcript", frame));
  /** The account that each recent task is private to. Only owners hear of a task whose entry is not loaded yet. */
  const privacy = new LRUCache<string, { privateTo: string | null }>({ max: 20_000 });
  let tick: NodeJS.Timeout | undefined;

  const viewerSocketsOf = (taskId: string) =>
    [...(io.sockets.adapter.rooms.get(taskRoom(taskId)) ?? [])].flatMap((id) => {
      const socket = io.sockets.sockets.get(id);
      const tracked = socket && connections.get(socket.request);
      return tracked ? { socket, member: tracked.caller.member } : [];
    });
  const viewers = new Viewers(
    bus,
    (): TaskViews =>
      transcripts.watched.flatMap((taskId) =>
        viewerSocketsOf(taskId).map(({ member: { id, name } }): TaskViews[number] => [taskId, { id, name }]),
      ),
    (taskId, people) => io.to(taskRoom(taskId)).emit("viewers", { taskId, people }),
  );

  const visibleTo = (audience: Audience, lastStreamed: LastStreamed): LastStreamed =>
    Object.fromEntries(Object.entries(lastStreamed).filter(([id]) => audience.sees(privacy.get(id)?.privateTo)));

  function flush(lastStreamed?: LastStreamed): void {
    clearTimeout(tick);
    tick = undefined;
    // Transcripts go first: a page that sees a task ahead of its transcript assumes a lost frame, and fetches again.
    for (const taskId of changed.keys()) transcripts.flush(taskId);
    const summaries = [...changed.values()].map(summaryOf);
    const accounts = [
      ...summaries.map(privateTo),
      ...Object.keys(lastStreamed ?? {}).map((id) => privacy.get(id)?.privateTo),
    ];
    for (const audience of audiences.connected(accounts)) {
      const tasks = summaries.filter((task) => audience.sees(privateTo(task)));
      if (tasks.length > 0 || lastStreamed)
        audiences.send(audience, {
          tasks,
          lastStreamed: lastStreamed && visibleTo(audience, lastStreamed),
          outage: bus.outage,
        });
    }
    changed.clear();
  }

  async function loadTask(taskId: string): Promise<TaskState | null> {
    const task = await store.state(taskId).catch(() => null);
    if (task) privacy.set(taskId, { privateTo: privateTo(task) });
    return task;
  }

  /** Sends a frame even when nothing has changed, so that a page can tell from its number that it has missed one. */
  function pulse(): void {
    if (io.sockets.sockets.size === 0) return;
    const lastStreamed = drafts.lastStreamed();
    for (const taskId of Object.keys(lastStreamed)) {
      transcripts.add(taskId);
      if (audiences.hasTeam && !privacy.has(taskId)) void loadTask(taskId);
    }
    flush(lastStreamed);
  }
  const pulses = setInterval(pulse, PULSE_MS);

  // There is no frame for a deletion. A frame number is skipped instead, so the pages that may show the task reload.
  bus.on("deleted", ({ ids, privateTo: account }) => {
    for (const id of ids) for (const known of [changed, privacy]) known.delete(id);
    for (const audience of audiences.connected([account]).filter((each) => each.sees(account))) {
      audience.number += 1;
      audiences.send(audience, { tasks: [], outage: bus.outage });
    }
  });
  bus.on("team", () => io.emit("team", {}));
  bus.on("read", ({ account, marks }) => io.to(readerRoom(account)).emit("read", { marks }));
  io.sockets.adapter
    .on("create-room", (room: string) => {
      const [, id] = /^task:(.*)/.exec(room) ?? [];
      if (id) transcripts.open(id);
    })
    .on("delete-room", (room: string) => {
      const [, id = ""] = /^task:(.*)/.exec(room) ?? [];
      transcripts.close(id);
    })
    .on("join-room", () => viewers.changedHere())
    .on("leave-room", () => viewers.changedHere());

  function onCommit(task: TaskState, events: TaskEvent[]): void {
    const account = privateTo(task);
    privacy.set(task.id, { privateTo: account });
    // A new private task can reuse the id of a deleted one that someone else still has on screen.
    for (const { socket, member } of account ? viewerSocketsOf(task.id) : [])
      if (!sees(member, account)) void socket.leave(taskRoom(task.id));
    changed.set(task.id, task);
    transcripts.add(task.id, events);
    tick ??= setTimeout(flush, Math.min(TICK_MS.longest, TICK_MS.shortest + drafts.browsers * TICK_MS.perBrowser));
  }

  io.on("connection", (socket) => {
    const member = connections.get(socket.request)?.caller.member;
    if (!member) return void socket.disconnect(true);
    const unsubscribe = bus.subscribeToAll(onCommit);
    drafts.browsers += 1;
    socket.on("disconnect", () => (drafts.browsers -= 1) === 0 && unsubscribe());
    void socket.join([...audiences.roomsOf(member), readerRoom(member.id)]);
    const audience = audiences.of(member);
    const lastStreamed = visibleTo(audience, drafts.lastStreamed());
    socket.emit("tasks", { number: audience.number, tasks: [], lastStreamed, outage: bus.outage });

    const wanted = new Set<string>();
    const watch = async (taskId: string): Promise<void> => {
      if (restrictedAccountOf(member) !== null) {
        const task = await loadTask(taskId);
        if (!task || !sees(member, privateTo(task)) || !wanted.has(taskId) || !socket.connected) return;
      }
      void socket.join(taskRoom(taskId));
      socket.emit("transcript", { taskId, events: [], draft: drafts.reader(taskId)(), output: drafts.output(taskId) });
      socket.emit("viewers", { taskId, people: viewers.viewersOf(taskId) });
    };
    socket.on("watch", (taskId) => {
      if (!Id.safeParse(taskId).success || (wanted.size >= MOST_WATCHED && !wanted.has(taskId))) return;
      wanted.add(taskId);
      void watch(taskId);
    });
    socket.on("unwatch", (taskId) => {
      if (wanted.delete(taskId)) void socket.leave(taskRoom(taskId));
    });

    const cards = new Glances({ bus, drafts, loadTask }, member, (glances) => socket.emit("glances", { glances }));
    socket.on("glance", (taskIds) => cards.follow(CardIds.safeParse(taskIds).data ?? []));
    socket.on("disconnect", () => cards.close());
  });

  return {
    close(): void {
      clearTimeout(tick);
      clearInterval(pulses);
      io.engine.close();
      viewers.close();
    },
  };
}
