import { stripVTControlCharacters } from "node:util";
import type { ProcessEnding } from "@/server/core/processes";
import { errorText } from "@/server/core/refusal";
import { folderOf, type TaskState } from "@/server/core/state";
import { tillerLine } from "@/server/core/wording";
import type { BackgroundRequest, ProcessReport } from "@/server/tools/shell/background-port";
import { RecentOutput } from "@/server/tools/shell/output-buffers";
import { SandboxGuard } from "@/server/tools/shell/sandbox-guard";
import type { WorkspaceDeps } from "@/server/workspace/deps";

/** How much of its output the log keeps. */
const LOGGED_CHARACTERS = 4000;

/** A background process that this server has started. */
export class LiveProcess {
  private readonly output = new RecentOutput();
  private readonly controller = new AbortController();
  private readonly start = Promise.withResolvers<void>();
  private guard: SandboxGuard | undefined;
  private stoppedFor: ProcessEnding | undefined;

  /** It never resolves for a process that could not be started. */
  readonly started = this.start.promise;
  /** Set once the process has gone, and its changes are stored. */
  ending: ProcessEnding | null = null;
  /** Resolves once its end is recorded, or that has failed. */
  done = Promise.resolve();
  /** A call waits for it, and will tell the model if it ends. */
  isAwaited = true;

  constructor(
    private readonly deps: WorkspaceDeps,
    readonly id: number,
  ) {}

  /** Runs it to its end. `around` wraps the time in which it can write. */
  async run(
    task: TaskState,
    { command, mayWrite }: BackgroundRequest,
    around: (work: () => Promise<number | null>) => Promise<number | null>,
  ): Promise<void> {
    const { shell, ledger } = this.deps;
    const { signal } = this.controller;
    const say = (line: string) => this.output.add(`\n${tillerLine(line)}\n`);
    const onReached = (host: string) => ledger.apply(task.id, { type: "noteReached", host });
    const connector = { taskId: task.id, from: "background", onReached, onRefused: say } as const;
    const exitCode = await around(async () => {
      const result = await shell.run({
        command,
        seconds: null,
        workspace: folderOf(task),
        sandbox: mayWrite && { mayWrite, task, connector },
        signal,
        onOutput: (text, skipped) => this.output.add(text, skipped),
        onStarted: (covered, top) => {
          if (covered) this.guard = new SandboxGuard(covered, top, signal, (cause) => void this.stop({ cause }));
          this.start.resolve();
        },
      });
      // Its guard stops, and a stop that comes from now on is not why it ended.
      this.controller.abort();
      return result.exitCode;
    }).catch((error: unknown) => {
      if (!signal.aborted) say(errorText(error));
      this.controller.abort();
      return null;
    });
    this.ending = exitCode === null ? (this.stoppedFor ?? { cause: "exited" }) : { cause: "exited", exitCode };
  }

  stop(ending: ProcessEnding): Promise<void> {
    if (!this.controller.signal.aborted) this.stoppedFor = ending;
    this.controller.abort();
    return this.done;
  }

  /** For the model, which gets each piece of output once. */
  async report(): Promise<ProcessReport> {
    await this.guard?.look();
    if (this.controller.signal.aborted) await this.done;
    const { text, skipped } = this.output.takeUnread();
    return { id: this.id, ending: this.ending, output: this.shown(text), skipped };
  }

  get tail(): string {
    return this.shown(this.output.text);
  }

  get loggedTail(): string {
    return this.shown(this.output.text.slice(-LOGGED_CHARACTERS)).trim();
  }

  private shown(text: string): string {
    return this.deps.fileAccess.maskExcerpt(stripVTControlCharacters(text));
  }
}
