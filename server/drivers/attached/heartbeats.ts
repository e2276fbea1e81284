import type { Logger } from "pino";
import { observed, type DriverCommand } from "@/server/core/commands";
import type { AdoptedTask, AdoptionPort, Presence } from "@/server/core/ports";
import type { Result } from "@/server/core/refusal";
import { authorOf, type TaskState } from "@/server/core/state";
import { secondsAfter, secondsBetween } from "@/server/core/time";
import type { AdoptedTasks } from "@/server/drivers/adopted-tasks";
import { ABILITIES } from "./reports";

const GRACE_SECONDS = 15;
/** How long an agent has to come back after its connection drops, or if it is found with no deadline. */
const RECONNECT_SECONDS = 5;
const GIVE_UP_SECONDS = 600;
const SWEEP_MS = 1000;

/** Notices an attached agent that has vanished, and one that is back. */
export class Heartbeats {
  private timer: NodeJS.Timeout | undefined;
  private sweeping = Promise.resolve();
  private stopped = false;
  private checksUntracked = false;

  constructor(
    private readonly adoption: AdoptionPort,
    private readonly adopted: AdoptedTasks,
    private readonly presence: Presence,
    private readonly log: Logger,
  ) {}

  /** Starts checking after a delay, since agents could send no heartbeat while the server was down. */
  start(): void {
    this.checksUntracked = true;
    this.sweepIn(GRACE_SECONDS * 1000);
  }

  stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    return this.sweeping;
  }

  expect(taskId: string, waitSeconds: number): Promise<void> {
    return this.setDeadline(taskId, waitSeconds + GRACE_SECONDS);
  }

  noteDisconnect(taskId: string): Promise<void> {
    return this.stopped ? Promise.resolve() : this.setDeadline(taskId, RECONNECT_SECONDS);
  }

  /** Marks a lost agent as back. If its task failed only because it was lost, the task is continued. */
  async reconnect(task: TaskState): Promise<Result<AdoptedTask>> {
    const { id, agent, title: prompt, workspace } = task;
    const order = { can: ABILITIES, agent, prompt, workspace, by: authorOf(task) } as const;
    const found = await (task.outcome === "failed" ? this.adopted.adopt(id, order) : this.adopted.get(id));
    if (found.error || found.value.state.outcome) return found;
    await this.expect(id, 0);
    await found.value.observe({ type: "link", lost: false });
    return found;
  }

  private async setDeadline(taskId: string, seconds: number): Promise<void> {
    await this.presence.expect(taskId, secondsAfter(new Date().toISOString(), seconds));
    this.sweepIn(SWEEP_MS);
  }

  private sweepIn(ms: number): void {
    if (this.stopped) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.sweeping = this.sweep().catch((error: unknown) => {
        this.log.error({ err: error }, "The attached agents could not be checked");
        this.sweepIn(SWEEP_MS);
      });
    }, ms);
  }

  private async sweep(): Promise<void> {
    const now = new Date().toISOString();
    const { tracked, overdue } = await this.presence.listDeadlines(now);
    // A crash can come between a task's registration and its first deadline.
    for (const { id } of this.checksUntracked ? await this.adoption.live() : []) {
      if (tracked.has(id)) continue;
      await this.presence.expectIfNone(id, secondsAfter(now, RECONNECT_SECONDS));
      tracked.add(id);
    }
    this.checksUntracked = false;
    for (const { taskId, by } of overdue) {
      const task = await this.adoption.state(taskId);
      if (!task || task.outcome) continue;
      // An agent that has finished sends no more heartbeats, while its task may still wait for its children.
      const hasFinished = task.external?.can.steer === null;
      const givesUp = secondsBetween(by, now) > GIVE_UP_SECONDS && !hasFinished;
      const isNewlyLost = !task.external?.lost && !hasFinished;
      if (!task.ending && !givesUp && !isNewlyLost) continue;
      const found = await this.adopted.get(taskId);
      if (found.error) continue;
      const commands: DriverCommand[] = [observed(task.ending ? { type: "stopped" } : { type: "link", lost: true })];
      const error = `Its process has not been heard from for ${GIVE_UP_SECONDS / 60} minutes.`;
      if (givesUp) commands.push({ type: "fail", error });
      await found.value.record(...commands);
    }
    if (tracked.size > 0) this.sweepIn(SWEEP_MS);
  }
}
