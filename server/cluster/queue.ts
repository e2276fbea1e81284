import { hash } from "node:crypto";
import type { PgBoss } from "pg-boss";
import type { Logger } from "pino";
import type { TaskState } from "@/server/core/state";
import { rankOf, type Dispatcher, type Consumer } from "@/server/runner/dispatcher";
import { batched, type Relay } from "./relay";
import { repeat } from "./repeat";

/** The least that pg-boss allows. */
const HEARTBEAT_SECONDS = 10;
const TOUCH_MS = 2500;
const POLL_MS = 2000;

/**
 * A task has one job at most. A job whose worker has gone silent fails, and is not retried. The task gets a new job
 * instead, so that the old worker, if it wakes, cannot complete its successor's job.
 */
const QUEUE = {
  policy: "exclusive",
  retryLimit: 0,
  heartbeatSeconds: HEARTBEAT_SECONDS,
  expireInSeconds: 24 * 3600 - 1,
  deleteAfterSeconds: 3600,
} as const;

/** One queue for tasks that can run anywhere, and one for each host that tasks are tied to. */
const queueOf = (host?: string): string => (host ? `tasks-${hash("sha256", host).slice(0, 16)}` : "tasks");

/** Hands out tasks among the servers of one database, through pg-boss. */
export class SharedDispatcher implements Dispatcher {
  private readonly offered = new Map<string, TaskState>();
  private readonly jobs = new Map<string, { queue: string; taskId: string; done: Promise<void> }>();
  private readonly queues = new Set<string>();
  private readonly stopped = new AbortController();
  private consumer: Consumer | undefined;
  private acceptsJobs = true;
  private pulling: Promise<void> | undefined;
  private pullAgain = false;
  private readonly sendSoon = batched(1, () => void this.send());

  constructor(
    private readonly boss: PgBoss,
    private readonly relay: Relay,
    private readonly host: string,
    private slotCount: number,
    private readonly stateOf: (taskId: string) => Promise<TaskState | null>,
    private readonly log: Logger,
  ) {}

  get slots(): number {
    return this.slotCount;
  }

  set slots(slots: number) {
    this.slotCount = slots;
    this.pull();
  }

  async start(consumer: Consumer): Promise<void> {
    for (const queue of [queueOf(), queueOf(this.host)]) await this.ensure(queue);
    this.consumer = consumer;
    this.relay.on("jobs", () => this.pull());
    const options = { log: this.log, signal: this.stopped.signal };
    void repeat("Looking for tasks", POLL_MS, async () => this.pull(), options);
    void repeat("The heartbeat", TOUCH_MS, () => this.touch(), options);
    this.pull();
  }

  offer(task: TaskState): void {
    this.offered.set(task.id, task);
    this.sendSoon();
  }

  async stop(): Promise<void> {
    this.acceptsJobs = false;
    await this.pulling;
    await Promise.all([...this.jobs.values()].map(({ done }) => done));
    await this.send();
    this.stopped.abort();
  }

  private async ensure(queue: string): Promise<void> {
    if (!this.queues.has(queue)) await this.boss.createQueue(queue, QUEUE);
    this.queues.add(queue);
  }

  /** An offer that fails here is made again by the sweep of active tasks. */
  private async send(): Promise<void> {
    const byQueue = Map.groupBy(this.offered.values(), ({ host }) => queueOf(host));
    this.offered.clear();
    try {
      for (const [queue, tasks] of byQueue) {
        await this.ensure(queue);
        const jobs = tasks.map((task) => ({ singletonKey: task.id, data: { id: task.id }, priority: rankOf(task) }));
        if (!(await this.boss.insert(queue, jobs, { returnId: true }))?.length) continue;
        this.relay.send("jobs", null);
        this.pull();
      }
    } catch (error) {
      this.log.debug({ err: error }, "Tasks could not be queued");
    }
  }

  private pull(): void {
    this.pullAgain = this.pulling !== undefined;
    this.pulling ??= this.fetch()
      .catch((error: unknown) => this.log.debug({ err: error }, "Tasks could not be fetched"))
      .finally(() => {
        this.pulling = undefined;
        if (this.pullAgain) this.pull();
      });
  }

  private async fetch(): Promise<void> {
    const { consumer } = this;
    for (const queue of [queueOf(this.host), queueOf()]) {
      const batchSize = this.slotCount - this.jobs.size;
      if (!consumer || !this.acceptsJobs || batchSize <= 0) return;
      for (const { id, data } of await this.boss.fetch<{ id: string }>(queue, { batchSize })) {
        // The task's previous job may have expired while this server was still running it, as in an outage of the
        // database. Then that work goes on under the new job.
        const underWay = [...this.jobs.values()].find(({ taskId }) => taskId === data.id)?.done;
        const done = (underWay ?? this.serve(consumer, queue, data.id))
          .then(() => this.boss.deleteJob(queue, id).catch(() => {})) // It expires, if it cannot be deleted.
          .then(() => consumer.served(data.id))
          .finally(() => {
            const wasFull = this.jobs.size >= this.slotCount;
            this.jobs.delete(id);
            if (wasFull || underWay) this.pull();
          });
        this.jobs.set(id, { queue, taskId: data.id, done });
      }
    }
  }

  /** A job can outlast its task's tie to this host. Serving it then would take the task from another server's worker. */
  private async serve(consumer: Consumer, queue: string, taskId: string): Promise<void> {
    const task = queue === queueOf() ? null : await this.stateOf(taskId).catch(() => null);
    if (!task || task.host === this.host) await consumer.serve(taskId);
  }

  private async touch(): Promise<void> {
    for (const [queue, jobs] of Map.groupBy(this.jobs, ([, job]) => job.queue))
      await this.boss.touch(
        queue,
        jobs.map(([id]) => id),
      );
  }
}
