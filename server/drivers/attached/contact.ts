import type { AdoptedTask, AdoptionPort } from "@/server/core/ports";
import type { Result } from "@/server/core/refusal";
import { authorOf, type TaskState } from "@/server/core/state";
import { secondsAfter, secondsBetween, type Instant } from "@/server/core/time";
import type { AdoptedTasks } from "@/server/drivers/adopted-tasks";
import { ABILITIES } from "./reports";

/** By when each attached agent should next be heard from. It is kept outside the log, which heartbeats would fill. */
export interface Presence {
  expect(taskId: string, by: Instant): Promise<void>;
  expectIfNone(taskId: string, by: Instant): Promise<void>;
  /** The live tasks that have a time, and for those that are past it, that time. */
  survey(now: Instant): Promise<{ watched: Set<string>; overdue: { taskId: string; by: Instant }[] }>;
}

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
    private readonly onError: (error: unknown) => void,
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
    const order = { driver: "attached", can: ABILITIES, agent, prompt, workspace, by: authorOf(task) } as const;
    const held = await (task.outcome === "failed" ? this.adopted.adopt(id, order) : this.adopted.get(id));
    if (held.error || held.value.state.outcome) return held;
    await this.expect(id, 0);
    await held.value.record({ type: "link", lost: false });
    return held;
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
        this.onError(error);
        this.sweepIn(SWEEP_MS);
      });
    }, ms);
  }

  private async sweep(): Promise<void> {
    const now = new Date().toISOString();
    const { watched, overdue } = await this.presence.survey(now);
    // A crash can come between a task's registration and its first time.
    for (const { id } of this.seeksStrays ? await this.adoption.live("attached") : []) {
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
      const held = await this.adopted.get(taskId);
      if (held.error) continue;
      const error = `Its process has not been heard from for ${GIVE_UP_SECONDS / 60} minutes.`;
      await held.value.record(
        ...(task.ending ? [{ type: "stopped" } as const] : [{ type: "link", lost: true } as const]),
        ...(givesUp ? [{ type: "fail", error } as const] : []),
      );
    }
    if (watched.size > 0) this.sweepIn(SWEEP_MS);
  }
}
