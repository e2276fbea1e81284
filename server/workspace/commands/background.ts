import { setTimeout as sleep } from "node:timers/promises";
import type { ProcessEnding } from "@/server/core/processes";
import type { ProcessesPort } from "@/server/core/processes-port";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { approvalsOf, folderOf, processesOf, rootOf, type TaskState } from "@/server/core/state";
import type { Approvals } from "@/server/core/vocabulary";
import type { BackgroundPort, BackgroundRequest, ProcessReport } from "@/server/tools/shell/background-port";
import type { Parts } from "@/server/workspace/parts";
import { BackgroundChanges } from "./background-changes";
import { LiveProcess } from "./live-process";
import { outputInLog, processesInLog } from "./process-log";
import { causeToStop, mayStart } from "./process-rules";
import type { TempFolders } from "./temp-folders";

/** How long the call that starts a process waits, to show its first output or an early failure. */
const FIRST_OUTPUT_MS = 700;

/** How many ended processes of a task keep all their recent output. Of the others, the log has the end. */
const ENDED_KEPT = 8;

/** What this server has of a task that has started a process. */
type Followed = {
  processes: Map<number, LiveProcess>;
  changes: BackgroundChanges;
  mode: Approvals;
  unfollow?: () => void;
};

/** Runs tasks' background processes, and keeps their logs in line with them. */
export class BackgroundProcesses implements BackgroundPort {
  private readonly tasks = new Map<string, Followed>();
  private isClosed = false;

  constructor(
    private readonly parts: Parts,
    private readonly tempFolders: TempFolders,
  ) {}

  async start(request: BackgroundRequest): Promise<Result<ProcessReport>> {
    const { deps } = this.parts;
    const { command, mayWrite } = request;
    if (this.isClosed) return refuse("unavailable", "Not run: Tiller is stopping. Start it again.");
    // The folder also tells the start after a crash which tasks to look at.
    this.tempFolders.of(request.task.state);
    const started = await request.task.transact(async (scope) => {
      const mode = approvalsOf(scope.self());
      if (!mayStart(mode, mayWrite)) return refuse("forbidden", `Not run: your mode has just become ${mode}.`);
      const fields = { command: deps.fileAccess.mask(command), sandboxed: mayWrite !== null, host: deps.host };
      return scope.apply(scope.self(), { type: "startProcess", ...fields });
    });
    if (started.error) return started;
    const task = started.value;
    const followed = this.tasks.get(task.id) ?? {
      processes: new Map(),
      changes: new BackgroundChanges(this.parts, task),
      mode: approvalsOf(task),
    };
    this.tasks.set(task.id, followed);
    const process = new LiveProcess(deps, task.processesStarted ?? 0);
    followed.processes.set(process.id, process);
    process.done = process
      .run(task, request, (work) => (mayWrite === "nothing" ? work() : followed.changes.during(task, work)))
      .then(() => this.recordEnd(task.id, process))
      .catch((error: unknown) => deps.log.error({ err: error, taskId: task.id }, "A process's end was not recorded"));
    await this.follow(task, followed);
    await Promise.race([process.done, process.started.then(() => sleep(FIRST_OUTPUT_MS))]);
    return accept(await process.report().finally(() => (process.isAwaited = false)));
  }

  async read(task: TaskState, id: number): Promise<Result<ProcessReport>> {
    const process = this.find(task.id, id);
    if (process) return accept(await process.report());
    const logged = await outputInLog(this.parts.deps, task.id, id);
    return logged.error ? logged : accept({ id, ...logged.value, skipped: 0 });
  }

  async stop(task: TaskState, id: number): Promise<Result<ProcessReport>> {
    const process = this.find(task.id, id);
    if (process) process.isAwaited = true;
    await this.end(task.id, id, { cause: "stopped" });
    return this.read(task, id);
  }

  readonly forPeople: ProcessesPort = {
    list: async (taskId) => {
      const logged = await processesInLog(this.parts.deps, taskId);
      return logged.error ? logged : accept(logged.value.map(({ output: _, ...process }) => process));
    },
    output: async (taskId, id) => {
      const process = this.find(taskId, id);
      return process
        ? accept({ output: process.tail, ending: process.ending })
        : outputInLog(this.parts.deps, taskId, id);
    },
    stop: async (taskId, { id, by }, signal) => {
      await this.end(taskId, id, { cause: "stopped", by });
      return this.forPeople.output(taskId, id, signal);
    },
  };

  /** Stops all of a task's processes, and waits until their changes and their ends are recorded. */
  async stopAll(task: TaskState, ending: ProcessEnding): Promise<void> {
    await Promise.all(processesOf(task).map(({ id }) => this.end(task.id, id, ending)));
  }

  /** Records the end of those of a task's processes that an earlier server was running. */
  async forgetLost(task: TaskState): Promise<void> {
    for (const { id } of processesOf(task))
      if (!this.find(task.id, id)) await this.end(task.id, id, { cause: "restart" });
  }

  /** Stores what background processes have written in a task's folder so far. */
  async storeChanges(task: TaskState): Promise<void> {
    for (const { changes } of this.tasks.values()) if (changes.folder === folderOf(task)) await changes.split();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const all = [...this.tasks.values()].flatMap(({ processes }) => [...processes.values()]);
    await Promise.all(all.map((process) => process.stop({ cause: "restart" })));
  }

  private find(taskId: string, id: number): LiveProcess | undefined {
    return this.tasks.get(taskId)?.processes.get(id);
  }

  private async end(taskId: string, id: number, ending: ProcessEnding): Promise<void> {
    const process = this.find(taskId, id);
    if (!process)
      return void (await this.parts.deps.ledger.apply(taskId, { type: "endProcess", id, ending, output: "" }));
    await process.stop(ending);
    // This does nothing, unless the database was down when the process ended.
    await this.recordEnd(taskId, process);
  }

  private async recordEnd(taskId: string, { id, ending, loggedTail: output, isAwaited: isKnown }: LiveProcess) {
    if (ending) await this.parts.deps.ledger.apply(taskId, { type: "endProcess", id, ending, output, isKnown });
  }

  /** Has `review` look at each commit of the task, whichever server makes it. */
  private async follow(task: TaskState, followed: Followed): Promise<void> {
    const { ledger, bus } = this.parts.deps;
    await ledger.betweenCommits(task.id, rootOf(task), (now) => {
      followed.unfollow ??= bus.subscribe(task.id, (later) => this.review(later, followed), now.seq);
      this.review(now, followed);
    });
  }

  private review(task: TaskState, followed: Followed): void {
    const { processes, changes } = followed;
    changes.follow(task);
    for (const process of processes.values()) {
      const cause = causeToStop(task, followed.mode, process.id);
      if (cause) void process.stop({ cause });
    }
    followed.mode = approvalsOf(task);
    const ended = [...processes.values()].filter(({ ending }) => ending);
    for (const { id } of ended.slice(0, -ENDED_KEPT)) processes.delete(id);
    if (!task.outcome) return;
    followed.unfollow?.();
    this.tasks.delete(task.id);
  }
}
