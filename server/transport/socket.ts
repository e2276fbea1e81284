import type { Server as HttpServer, IncomingMessage } from "node:http";
import { fromNodeHeaders } from "better-auth/node";
import { LRUCache } from "lru-cache";
import { Server, type Socket } from "socket.io";
import type { Access, Caller, OpenConnection } from "@/server/auth/access";
import type { TaskEvent } from "@/server/core/events";
import type { ClientFrames, ServerFrames, TasksFrame } from "@/server/core/frames";
import { Id } from "@/server/core/inputs";
import type { TaskState } from "@/server/core/state";
import { restrictedAccountOf, privateTo, sees } from "@/server/core/team";
import { summaryOf } from "@/server/core/views";
import type { Bus } from "@/server/live/bus";
import type { Drafts } from "@/server/live/drafts";
import { Viewers, type TaskViews } from "@/server/live/viewers";
import type { Store } from "@/server/store/store";
import { Audiences, type Audience } from "./audiences";
import { Transcripts } from "./transcripts";

/** Of the frames with every changed task. Each costs a write for each browser. */
const TICK_MS = { shortest: 40, aBrowser: 3, longest: 300 };
const PULSE_MS = 3000;
const MOST_WATCHED = 16;

const taskRoom = (id: string): string => `task:${id}`;

type Parts = { access: Access; bus: Bus; drafts: Drafts; store: Store };
type Heard = NonNullable<TasksFrame["heard"]>;

/** Feeds browsers: each tick, one frame with every changed task, and one for each watched transcript that has news. */
export function attachSocket(http: HttpServer, { access, bus, drafts, store }: Parts) {
  const callers = new WeakMap<IncomingMessage, Caller>();
  const io = new Server<ClientFrames, ServerFrames>(http, {
    transports: ["websocket"],
    serveClient: false,
    destroyUpgrade: false,
    maxHttpBufferSize: 4096,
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

  // A page connects again by itself, and is then let in as what it has become, or not at all.
  const stays = new WeakMap<IncomingMessage, OpenConnection>();
  io.engine.on("connection", (connection: Socket["conn"]) => {
    const caller = callers.get(connection.request);
    if (!caller) return connection.close();
    const stay = access.trackConnection(caller);
    stays.set(connection.request, stay);
    stay.signal.addEventListener("abort", () => connection.close());
    connection.on("close", stay.end);
  });

  const changed = new Map<string, TaskState>();
  const transcripts = new Transcripts(drafts, (frame) => io.to(taskRoom(frame.taskId)).emit("transcript", frame));
  /** Whom the tasks that stream are private to. One that is not here yet is left out for all but the owners. */
  const privacy = new LRUCache<string, { only: string | null }>({ max: 20_000 });
  let tick: NodeJS.Timeout | undefined;

  const watchersOf = (taskId: string) =>
    [...(io.sockets.adapter.rooms.get(taskRoom(taskId)) ?? [])].flatMap((id) => {
      const socket = io.sockets.sockets.get(id);
      const stay = socket && stays.get(socket.request);
      return stay ? { socket, member: stay.caller.member } : [];
    });
  const viewers = new Viewers(
    bus,
    (): TaskViews =>
      transcripts.watched.flatMap((taskId) =>
        watchersOf(taskId).map(({ member: { id, name } }): TaskViews[number] => [taskId, { id, name }]),
      ),
    (taskId, people) => io.to(taskRoom(taskId)).emit("viewers", { taskId, people }),
  );

  const heardBy = (audience: Audience, heard: Heard): Heard =>
    Object.fromEntries(Object.entries(heard).filter(([id]) => audience.sees(privacy.get(id)?.only)));

  function flush(heard?: Heard): void {
    clearTimeout(tick);
    tick = undefined;
    // A page whose transcript trails the tree takes it that a frame was lost.
    for (const taskId of changed.keys()) transcripts.flush(taskId);
    const summaries = [...changed.values()].map(summaryOf);
    const accounts = [...summaries.map(privateTo), ...Object.keys(heard ?? {}).map((id) => privacy.get(id)?.only)];
    for (const audience of audiences.given(accounts)) {
      const tasks = summaries.filter((task) => audience.sees(privateTo(task)));
      if (tasks.length > 0 || heard)
        audiences.send(audience, { tasks, heard: heard && heardBy(audience, heard), outage: bus.outage });
    }
    changed.clear();
  }

  async function look(taskId: string): Promise<TaskState | null> {
    const task = await store.state(taskId).catch(() => null);
    if (task) privacy.set(taskId, { only: privateTo(task) });
    return task;
  }

  /** A frame even when nothing has changed, from which a page can tell that it has missed one. */
  function pulse(): void {
    if (io.sockets.sockets.size === 0) return;
    const heard = drafts.lastStreamed();
    for (const taskId of Object.keys(heard)) {
      transcripts.add(taskId);
      if (audiences.hasTeam && !privacy.has(taskId)) void look(taskId);
    }
    flush(heard);
  }
  const pulses = setInterval(pulse, PULSE_MS);

  // No frame can say that a task is gone, so this skips a number, and the pages that could have it load afresh.
  bus.on("deleted", ({ ids, privateTo: only }) => {
    for (const id of ids) for (const known of [changed, privacy]) known.delete(id);
    for (const audience of audiences.given([only]).filter((each) => each.sees(only))) {
      audience.number += 1;
      audiences.send(audience, { tasks: [], outage: bus.outage });
    }
  });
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

  function hear(task: TaskState, events: TaskEvent[]): void {
    const only = privateTo(task);
    privacy.set(task.id, { only });
    // It may have the id of a deleted task that is still on a screen.
    for (const { socket, member } of only ? watchersOf(task.id) : [])
      if (!sees(member, only)) void socket.leave(taskRoom(task.id));
    changed.set(task.id, task);
    transcripts.add(task.id, events);
    tick ??= setTimeout(flush, Math.min(TICK_MS.longest, TICK_MS.shortest + drafts.browsers * TICK_MS.aBrowser));
  }

  io.on("connection", (socket) => {
    const member = stays.get(socket.request)?.caller.member;
    if (!member) return void socket.disconnect(true);
    const unsubscribe = bus.subscribeToAll(hear);
    drafts.browsers += 1;
    socket.on("disconnect", () => (drafts.browsers -= 1) === 0 && unsubscribe());
    void socket.join(audiences.roomsOf(member));
    const audience = audiences.of(member);
    const heard = heardBy(audience, drafts.lastStreamed());
    socket.emit("tasks", { number: audience.number, tasks: [], heard, outage: bus.outage });

    const wanted = new Set<string>();
    const watch = async (taskId: string): Promise<void> => {
      if (restrictedAccountOf(member) !== null) {
        const task = await look(taskId);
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
