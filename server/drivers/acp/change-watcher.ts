import type { CallWatch, TaskPort, WatchFiles } from "@/server/core/ports";
import type { SessionRecorder } from "./session-recorder";

/**
 * Has the task's folder watched whenever its agent can act, so that what the agent and its own subagents change is
 * recorded as the task's. It is not watched while they only wait for a person, whose own edits are not the task's.
 * Call one method at a time.
 */
export class ChangeWatcher {
  private watch: CallWatch | undefined;
  /** The session of each question that is open. */
  private readonly asking: SessionRecorder[] = [];
  private readonly stopped = new AbortController();

  /** `sessions` gives the agent's own session first, and then those of its live subagents. */
  constructor(
    private readonly task: TaskPort,
    private readonly watchFiles: WatchFiles,
    private readonly sessions: () => SessionRecorder[],
  ) {}

  /** Takes the first checkpoint, unless the folder is being watched already. */
  async begin(): Promise<void> {
    const { signal } = this.stopped;
    if (this.watch || signal.aborted) return;
    this.watch = await this.watchFiles(this.task.state, { cause: "agent", signal }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      return undefined;
    });
  }

  /** Records the changes so far as those of the task's present step. */
  async split(): Promise<void> {
    await this.watch?.split(this.step);
  }

  async end(): Promise<void> {
    const { watch } = this;
    this.watch = undefined;
    await watch?.end(this.step);
  }

  /** Stops a first checkpoint that is being taken, and begins no more. It can be called at any time. */
  stopBeginning(): void {
    this.stopped.abort();
  }

  /** Call it before a session's question is put to anyone. */
  async noteQuestion(session: SessionRecorder): Promise<void> {
    this.asking.push(session);
    await this.adjust();
  }

  /** Call it before the answer goes back to the agent. */
  async noteAnswer(session: SessionRecorder): Promise<void> {
    this.asking.splice(this.asking.indexOf(session), 1);
    await this.begin();
  }

  /** While a question is open, watches only if something else is at work. */
  async adjust(): Promise<void> {
    if (this.asking.length === 0) return;
    const isAtWork = this.sessions().some((session, place) => {
      const isBusySubagent = place > 0 && !this.asking.includes(session);
      return isBusySubagent || session.mayBeWriting;
    });
    await (isAtWork ? this.begin() : this.end());
  }

  /** An agent can write as it starts, which is before its first step. */
  private get step(): number {
    return Math.max(1, this.task.state.step);
  }
}
