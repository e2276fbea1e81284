import { QueryClient, queryOptions, type QueryKey } from "@tanstack/react-query";
import { io, type Socket } from "socket.io-client";
import type { ReadMark } from "@/server/core/attention";
import type { Log } from "@/server/core/entries";
import type { TaskEvent } from "@/server/core/events";
import type { ClientFrames, Glance, LiveOutput, ServerFrames, TasksFrame, TranscriptFrame } from "@/server/core/frames";
import { applyPatch, type Draft } from "@/server/core/live";
import type { TaskSummary } from "@/server/core/shapes";
import type { Viewer, Me } from "@/server/core/team";
import type { Instant } from "@/server/core/time";
import { shortfallOf, withMarks } from "./backlogs";
import { isLive, pruned, withNews, type Board, type RunList, type Wanted } from "./board";
import { Cell } from "./cell";
import { ApiError, request } from "./http";
import { extended, logOf, trimmed, withLatest } from "./log";
import { forgetHiddenTasks, isChecked, markUnchecked } from "./stored-privacy";

const RUNS_A_PAGE = 30;

/** `live` means connected, and loaded since. In any other state the page may be out of date. */
export type Connection = "connecting" | "live" | "offline";

/** Keeps the query cache equal to the server: fetches fill it, and the socket's frames patch it by sequence number. */
export class Live {
  readonly queries = new QueryClient({
    defaultOptions: {
      queries: {
        staleTime: Infinity,
        networkMode: "always",
        retry: (_, error) => error instanceof ApiError && ["unavailable", "limit_reached"].includes(error.code),
        retryDelay: 1000,
      },
      mutations: { networkMode: "always" },
    },
  });
  readonly connection = new Cell<Connection>("connecting");
  /** When the connection last became live, by `performance.now()`. */
  readonly liveSince = new Cell(0);
  readonly outage = new Cell<string | null>(null);
  readonly drafts = new Cell(new Map<string, Draft>());

  readonly outputs = new Cell(new Map<string, LiveOutput>());

  /** When each task last streamed anything, which no event records. */
  readonly lastStreamed = new Cell<Record<string, Instant>>({});

  /** Who has each watched task on their screen. */
  readonly viewers = new Cell(new Map<string, Viewer[]>());
  /** What the cards on screen show besides their tasks' summaries, by task id. */
  readonly glances = new Cell(new Map<string, Glance>());
  readonly me: Cell<Me>;
  /** While this is true the browser's storage may have something that the person may no longer see. */
  readonly isCheckingStorage = new Cell(false);

  private socket: Socket<ServerFrames, ClientFrames> | undefined;
  private connections = 0;
  private lastFrame: number | null = null;
  private readonly wanted: Wanted = { runs: RUNS_A_PAGE, archived: false, shown: new Set() };
  /** How many components follow each task. */
  private readonly watchCounts = new Map<string, number>();
  private cardsOnScreen: string[] = [];
  /** For each fetch in flight, what the socket has brought since it began. The fetch's reply may be older than that. */
  private readonly framesDuringFetches = new Set<{
    tasks: Map<string, TaskSummary>;
    events: Map<string, TaskEvent[]>;
  }>();

  readonly board = queryOptions({
    queryKey: ["board"],
    queryFn: async ({ signal, queryKey }): Promise<Board> => {
      const connection = this.socket?.connected ? this.connections : null;
      const { runs, archived, having, shown } = this.wanted;
      const asked = [...shown];
      const query = { runs, archived: String(archived), having, tasks: asked.join() };
      const fetching = request("GET /overview", { query, signal });
      const [{ tasks, read, ...rest }, received] = await this.withFramesDuring(fetching);
      if (connection === this.connections && this.socket?.connected) this.becomeLive();
      const known = withNews(received.tasks, tasks);
      // The reply may be older than what this person has just read.
      const earlier = this.queries.getQueryData<Board>(queryKey)?.read.values() ?? [];
      const marks = withMarks(new Map(), [...read, ...[...earlier].filter(({ taskId }) => known.has(taskId))]);
      const missing = asked.filter((id) => !known.has(id));
      return { tasks: known, reader: this.me.value.id, read: marks, missing, ...rest };
    },
  });

  constructor(me: Me) {
    this.me = new Cell(me);
  }

  /**
   * If the session has ended, this leads to the sign-in page. If another account has signed in, or this one is no longer
   * an owner, the page starts again, which drops all that it had loaded.
   */
  async reloadMe(): Promise<void> {
    const me = await request("GET /me").catch(() => null);
    if (!me) return;
    const before = this.me.value;
    if (me.role !== before.role) markUnchecked(before.id);
    if (me.id !== before.id || (before.role === "owner" && me.role !== "owner")) location.reload();
    else if (JSON.stringify(me) !== JSON.stringify(before)) this.me.set(me);
  }

  /** For the start of a page. The query's retries carry the check over an outage. */
  checkStorage(): void {
    const { id, role } = this.me.value;
    if (role === "owner") return markUnchecked(id);
    if (isChecked(id)) return;
    this.isCheckingStorage.set(true);
    void this.queries
      .prefetchQuery({ queryKey: ["storage check"], queryFn: () => forgetHiddenTasks(id).then(() => null) })
      .then(() => this.isCheckingStorage.set(false));
  }

  log(taskId: string) {
    return queryOptions({
      queryKey: ["log", taskId],
      queryFn: async ({ signal, queryKey }): Promise<Log> => {
        const [stretch, received] = await this.withFramesDuring(
          request("GET /tasks/:id/transcript", { params: { id: taskId }, signal }),
        );
        return extended(
          withLatest(this.queries.getQueryData<Log>(queryKey), logOf(taskId, stretch)),
          received.events.get(taskId) ?? [],
        );
      },
    });
  }

  /** Returns the way to disconnect. */
  connect(): () => void {
    const socket: Socket<ServerFrames, ClientFrames> = io({
      transports: ["websocket"],
      reconnectionDelay: 300,
      reconnectionDelayMax: 2000,
    });
    this.socket = socket;
    socket.on("connect", () => {
      this.connections += 1;
      this.lastFrame = null;
      for (const taskId of this.watchCounts.keys()) socket.emit("watch", taskId);
      if (this.cardsOnScreen.length > 0) socket.emit("glance", this.cardsOnScreen);
      void this.reloadBoard();
      this.reloadTeam();
      void this.queries.invalidateQueries({ queryKey: ["setup"] });
    });
    const lost = () => {
      this.connection.set("offline");
      this.viewers.set(new Map());
      // A refused socket gives no reason, so this finds out whether the session has ended.
      void this.reloadMe();
    };
    socket.on("disconnect", lost).on("connect_error", lost);
    socket.on("team", () => this.reloadTeam());
    socket.on("tasks", (frame) => this.onTasks(frame));
    socket.on("transcript", (frame) => this.onTranscript(frame));
    socket.on("glances", ({ glances }) =>
      this.glances.set(new Map([...this.glances.value, ...Object.entries(glances)])),
    );
    socket.on("read", ({ marks }) => {
      const board = this.noteRead(marks);
      if (board && shortfallOf(board) > 0) void this.reloadBoard();
    });
    socket.on("viewers", ({ taskId, people }) => this.viewers.set(new Map(this.viewers.value).set(taskId, people)));
    return () => void socket.off().disconnect();
  }

  /** Asks for a task's events and draft as they come. Returns the way to stop. */
  watch(taskId: string): () => void {
    this.watchCounts.set(taskId, (this.watchCounts.get(taskId) ?? 0) + 1);
    if (this.socket?.connected) this.socket.emit("watch", taskId);
    return () => {
      const left = (this.watchCounts.get(taskId) ?? 1) - 1;
      if (left > 0) return void this.watchCounts.set(taskId, left);
      this.watchCounts.delete(taskId);
      this.drafts.value.delete(taskId);
      this.outputs.value.delete(taskId);
      this.viewers.value.delete(taskId);
      if (this.socket?.connected) this.socket.emit("unwatch", taskId);
    };
  }

  /** Asks for the glances of these tasks, and of no others. Those of tasks that have left the board are dropped. */
  followCards(taskIds: string[]): void {
    this.cardsOnScreen = taskIds;
    const tasks = this.queries.getQueryData(this.board.queryKey)?.tasks;
    for (const id of this.glances.value.keys()) if (!tasks?.has(id)) this.glances.value.delete(id);
    if (this.socket?.connected) this.socket.emit("glance", taskIds);
  }

  /** Puts what this person has read on the board. */
  noteRead(marks: ReadMark[]): Board | undefined {
    return this.queries.setQueryData(
      this.board.queryKey,
      (board) => board && { ...board, read: withMarks(board.read, marks) },
    );
  }

  /** Keeps a task's run on the board, however old it is, until it is hidden again. */
  show(taskId: string): void {
    this.wanted.shown.add(taskId);
    if (!this.queries.getQueryData(this.board.queryKey)?.tasks.has(taskId)) void this.reloadBoard();
  }

  hide(taskId: string): void {
    this.wanted.shown.delete(taskId);
    this.queries.setQueryData(this.board.queryKey, (board) => board && pruned(board, this.wanted));
  }

  showOlderRuns(): void {
    // The backlogs may have brought the next runs already.
    const tasks = this.queries.getQueryData(this.board.queryKey)?.tasks.values() ?? [];
    const listed = [...tasks].filter((task) => !task.parentId && !isLive(task)).length;
    this.wanted.runs = Math.max(this.wanted.runs, listed) + RUNS_A_PAGE;
    void this.reloadBoard();
  }

  listRuns({ archived, having }: RunList): void {
    if (archived === this.wanted.archived && having === this.wanted.having) return;
    Object.assign(this.wanted, { archived, having, runs: RUNS_A_PAGE });
    void this.reloadBoard();
  }

  private reloadTeam(): void {
    void this.reloadMe();
    for (const name of ["people", "invitations", "tokens"]) void this.reload({ queryKey: [name] });
  }

  private becomeLive(): void {
    if (this.connection.value === "live") return;
    this.liveSince.set(performance.now());
    this.connection.set("live");
  }

  private reloadBoard(): Promise<void> {
    return this.reload(this.board);
  }

  private async reload({ queryKey }: { queryKey: QueryKey }): Promise<void> {
    // A fetch that is under way may have been answered before the reason to reload arose.
    await this.queries.cancelQueries({ queryKey }, { revert: false, silent: true });
    await this.queries.invalidateQueries({ queryKey });
  }

  private async withFramesDuring<T>(fetching: Promise<T>) {
    const received = { tasks: new Map<string, TaskSummary>(), events: new Map<string, TaskEvent[]>() };
    this.framesDuringFetches.add(received);
    try {
      return [await fetching, received] as const;
    } finally {
      this.framesDuringFetches.delete(received);
    }
  }

  private onTasks({ number, tasks: news, lastStreamed, outage }: TasksFrame): void {
    const missed = this.lastFrame !== null && number > this.lastFrame + 1;
    this.lastFrame = Math.max(number, this.lastFrame ?? 0);
    this.outage.set(outage);
    if (lastStreamed) this.lastStreamed.set(lastStreamed);
    for (const received of this.framesDuringFetches) received.tasks = withNews(received.tasks, news);

    const board = this.queries.getQueryData(this.board.queryKey);
    // Archiving, restoring or continuing a run changes which runs are listed, and the page may lack their tasks.
    const listChanged = news.some((task) =>
      board?.tasks.has(task.id) ? board.tasks.get(task.id)?.archived !== task.archived : task.revived,
    );
    let hasShrunk = false;
    if (board && news.length > 0) {
      // An old task that has ended waits for the reload, which says whether it has been read.
      const usable = news.filter((task) => isLive(task) || !task.revived || board.tasks.has(task.id));
      const next = { ...board, tasks: withNews(board.tasks, usable) };
      this.queries.setQueryData(this.board.queryKey, news.every(isLive) ? next : pruned(next, this.wanted));
      hasShrunk = shortfallOf(next) > shortfallOf(board);
    }
    if (missed || listChanged || hasShrunk) void this.reloadBoard();
  }

  private onTranscript({ taskId, events, draft, output }: TranscriptFrame): void {
    if (output) this.outputs.set(new Map(this.outputs.value).set(taskId, output));
    if (draft) {
      const patched = applyPatch(this.drafts.value.get(taskId) ?? null, draft);
      this.drafts.set(new Map(this.drafts.value).set(taskId, patched));
      // A patch was missed. Watching again brings the whole draft.
      if (draft.text.offset > patched.text.length || draft.reasoning.offset > patched.reasoning.length)
        this.socket?.emit("watch", taskId);
    }
    if (events.length === 0) return;
    for (const received of this.framesDuringFetches)
      received.events.set(taskId, [...(received.events.get(taskId) ?? []), ...events]);
    this.queries.setQueryData(this.log(taskId).queryKey, (log) => log && trimmed(extended(log, events)));
  }
}
