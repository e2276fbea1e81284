import { QueryClient, queryOptions } from "@tanstack/react-query";
import { io, type Socket } from "socket.io-client";
import type { TaskEvent } from "@/server/core/events";
import {
  applyPatch,
  type ClientFrames,
  type Draft,
  type LiveOutput,
  type Overview,
  type ServerFrames,
  type Stretch,
  type TranscriptFrame,
} from "@/server/core/live";
import type { TaskSummary } from "@/server/core/views";
import { isLive, pruned, withNews, type Board } from "./board";
import { Cell } from "./cell";
import { ApiError, get } from "./http";
import { extended, withLatest, type Log } from "./log";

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
  readonly drafts = new Cell(new Map<string, Draft>());

  readonly outputs = new Cell(new Map<string, LiveOutput>());

  private socket: Socket<ServerFrames, ClientFrames> | undefined;
  private connections = 0;
  private runs = RUNS_A_PAGE;
  private shownId: string | null = null;
  private readonly watchers = new Map<string, number>();
  /** Frames heard during each fetch in flight, whose answer may be older than they are. */
  private readonly overheard = new Set<{ tasks: Map<string, TaskSummary>; events: Map<string, TaskEvent[]> }>();

  readonly board = queryOptions({
    queryKey: ["board"],
    queryFn: async ({ signal }): Promise<Board> => {
      const connection = this.socket?.connected ? this.connections : null;
      const query = new URLSearchParams({ runs: String(this.runs), ...(this.shownId && { task: this.shownId }) });
      const [{ tasks, more }, heard] = await this.listeningWhile(get<Overview>(`/overview?${query}`, signal));
      if (connection === this.connections && this.socket?.connected) this.connection.set("live");
      return { tasks: withNews(heard.tasks, tasks), more };
    },
  });

  log(taskId: string) {
    return queryOptions({
      queryKey: ["log", taskId],
      queryFn: async ({ signal, queryKey }): Promise<Log> => {
        const [stretch, heard] = await this.listeningWhile(
          get<Stretch>(`/tasks/${encodeURIComponent(taskId)}/transcript`, signal),
        );
        return extended(
          withLatest(this.queries.getQueryData<Log>(queryKey), taskId, stretch),
          heard.events.get(taskId) ?? [],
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
      for (const taskId of this.watchers.keys()) socket.emit("watch", taskId);
      void this.reloadBoard();
      void this.queries.invalidateQueries({ queryKey: ["setup"] });
    });
    const lost = () => {
      this.connection.set("offline");
      // A refused socket gives no reason. If the session has ended, this request leads to the sign-in page.
      get("/setup").catch(() => {});
    };
    socket.on("disconnect", lost).on("connect_error", lost);
    socket.on("tasks", (tasks) => this.hearTasks(tasks));
    socket.on("transcript", (frame) => this.hearTranscript(frame));
    return () => void socket.off().disconnect();
  }

  /** Asks for a task's events and draft as they come. Returns the way to stop. */
  watch(taskId: string): () => void {
    this.watchers.set(taskId, (this.watchers.get(taskId) ?? 0) + 1);
    if (this.socket?.connected) this.socket.emit("watch", taskId);
    return () => {
      const left = (this.watchers.get(taskId) ?? 1) - 1;
      if (left > 0) return void this.watchers.set(taskId, left);
      this.watchers.delete(taskId);
      this.drafts.value.delete(taskId);
      this.outputs.value.delete(taskId);
      if (this.socket?.connected) this.socket.emit("unwatch", taskId);
    };
  }

  /** Keeps a task's run on the board, however old it is. */
  async show(taskId: string | null): Promise<void> {
    this.shownId = taskId;
    if (taskId && !this.queries.getQueryData(this.board.queryKey)?.tasks.has(taskId)) await this.reloadBoard();
  }

  showOlderRuns(): Promise<void> {
    this.runs += RUNS_A_PAGE;
    return this.reloadBoard();
  }

  private async reloadBoard(): Promise<void> {
    // A fetch that is under way may have been answered before the reason to reload arose.
    await this.queries.cancelQueries(this.board, { revert: false, silent: true });
    await this.queries.invalidateQueries(this.board);
  }

  private async listeningWhile<T>(fetching: Promise<T>) {
    const heard = { tasks: new Map<string, TaskSummary>(), events: new Map<string, TaskEvent[]>() };
    this.overheard.add(heard);
    try {
      return [await fetching, heard] as const;
    } finally {
      this.overheard.delete(heard);
    }
  }

  private hearTasks(news: TaskSummary[]): void {
    for (const heard of this.overheard) heard.tasks = withNews(heard.tasks, news);
    const board = this.queries.getQueryData(this.board.queryKey);
    if (!board) return;
    const next = { ...board, tasks: withNews(board.tasks, news) };
    this.queries.setQueryData(this.board.queryKey, news.every(isLive) ? next : pruned(next, this.runs, this.shownId));
    // A task from an old run has been continued, and the rest of that run is not here.
    if (news.some((task) => !board.tasks.has(task.id) && task.continued)) void this.reloadBoard();
  }

  private hearTranscript({ taskId, events, draft, output }: TranscriptFrame): void {
    if (output) this.outputs.set(new Map(this.outputs.value).set(taskId, output));
    if (draft)
      this.drafts.set(new Map(this.drafts.value).set(taskId, applyPatch(this.drafts.value.get(taskId) ?? null, draft)));
    if (events.length === 0) return;
    for (const heard of this.overheard) heard.events.set(taskId, [...(heard.events.get(taskId) ?? []), ...events]);
    this.queries.setQueryData(this.log(taskId).queryKey, (log) => log && extended(log, events));
  }
}
