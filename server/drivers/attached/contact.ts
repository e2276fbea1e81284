import type { Logger } from "pino";
import { observed, type Work } from "@/server/core/commands";
import type { AdoptedTask, AdoptionPort, Presence } from "@/server/core/ports";
import type { Result } from "@/server/core/refusal";
import { authorOf, type TaskState } from "@/server/core/state";
import { secondsAfter, secondsBetween } from "@/server/core/time";
import type { AdoptedTasks } from "@/server/drivers/adopted-tasks";
import { ABILITIES } from "./reports";

const PATIENCE_SECONDS = 15;
/** After its connection has dropped, or this server has started. */
const DOUBT_SECONDS = 5;
const GIVE_UP_SECONDS = 600;
const SWEEP_MS = 1000;

/** Notices an attached agent that has vanished, and one that is back. */
export class Contact {
  private timer: NodeJS.Timeout | undefined;
  private sweeping = Promise.resolve();
  private stopped = false;
  private seeksStrays = false;

  constructor(
    private readonly adoption: AdoptionPort,
    private readonly adopted: AdoptedTasks,
    private readonly presence: Presence,
    private readonly log: Logger,
  ) {}

  /** Agents could not be heard while the server was down, so they first get time to come back. */
  start(): void {
    this.seeksStrays = true;
    this.sweepIn(PATIENCE_SECONDS * 1000);
  }

  stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    return this.sweeping;
  }

  expect(taskId: string, waitSeconds: number): Promise<void> {
    return this.hearWithin(taskId, waitSeconds + PATIENCE_SECONDS);
  }

  doubt(taskId: string): Promise<void> {
    return this.stopped ? Promise.resolve() : this.hearWithin(taskId, DOUBT_SECONDS);
  }

  /** A task that failed only for want of contact goes on. */
  async regain(task: TaskState): Promise<Result<AdoptedTask>> {
    const { id, agent, title: prompt, workspace } = task;
    const order = { can: ABILITIES, agent, prompt, workspace, by: authorOf(task) } as const;
    const found = await (task.outcome === "failed" ? this.adopted.adopt(id, order) : this.adopted.get(id));
    if (found.error || found.value.state.outcome) return found;
    await this.expect(id, 0);
    await found.value.observe({ type: "link", lost: false });
    return found;
  }

  private async hearWithin(taskId: string, seconds: number): Promise<void> {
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
    const { watched, overdue } = await this.presence.survey(now);
    // A crash can come between a task's registration and its first time.
    for (const { id } of this.seeksStrays ? await this.adoption.live() : []) {
      if (watched.has(id)) continue;
      await this.presence.expectIfNone(id, secondsAfter(now, DOUBT_SECONDS));
      watched.add(id);
    }
    this.seeksStrays = false;
    for (const { taskId, by } of overdue) {
      const task = await this.adoption.state(taskId);
      const hasGone = task?.external?.can.steer === null;
      const givesUp = secondsBetween(by, now) > GIVE_UP_SECONDS && !hasGone;
      if (!task || task.outcome || !(task.ending || givesUp || !(task.external?.lost || hasGone))) continue;
      const found = await this.adopted.get(taskId);
      if (found.error) continue;
      const work: Work[] = [observed(task.ending ? { type: "stopped" } : { type: "link", lost: true })];
      const error = `Its process has not been heard from for ${GIVE_UP_SECONDS / 60} minutes.`;
      if (givesUp) work.push({ type: "fail", error });
      await found.value.record(...work);
    }
    if (watched.size > 0) this.sweepIn(SWEEP_MS);
  }
}
