import type { Logger } from "pino";
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { TaskEvent } from "@/server/core/events";
import { messageChange } from "@/server/core/projections";
import { secondsBetween } from "@/server/core/time";
import { Outcome, TaskStatus } from "@/server/core/vocabulary";
import type { Bus } from "@/server/live/bus";
import type { Store } from "@/server/store/store";

const SECONDS = [0.05, 0.25, 1, 2.5, 5, 15, 30, 60, 300, 900, 3600, 14_400, 86_400];

const LIVE = TaskStatus.exclude(Outcome.options).options;

/** Prometheus metrics. Each server counts its own commits, so the servers' figures add up. No label has user text. */
export function createMetrics(store: Store, bus: Bus, log: Logger): Registry {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const counter = (name: string, help: string, label: string) =>
    new Counter({ name, help, labelNames: [label], registers });
  const events = counter("tiller_events_total", "Events committed", "type");
  const receipts = counter("tiller_messages_total", "Messages that reached a receipt", "status");
  const tokens = counter("tiller_tokens_total", "Tokens spent", "direction");
  const messageLatency = new Histogram({
    name: "tiller_message_latency_seconds",
    help: "From a message's acceptance to its delivery",
    buckets: SECONDS,
    registers,
  });
  const questionLatency = new Histogram({
    name: "tiller_question_latency_seconds",
    help: "From a question to its answer",
    labelNames: ["kind", "by"],
    buckets: SECONDS,
    registers,
  });
  const outage: Gauge = new Gauge({
    name: "tiller_storage_outage",
    help: "1 while this server cannot store",
    registers,
    collect: () => outage.set(bus.outage ? 1 : 0),
  });
  const tasks: Gauge = new Gauge({
    name: "tiller_live_tasks",
    help: "Live tasks in the whole database, so the same on every server",
    labelNames: ["status"],
    registers,
    async collect() {
      // The rest of the metrics matter most when the database is down, so this one must not fail the scrape.
      const counts = await store.liveCounts().catch(() => null);
      tasks.reset();
      if (counts) for (const status of LIVE) tasks.set({ status }, counts.get(status) ?? 0);
    },
  });

  async function count(taskId: string, event: TaskEvent): Promise<void> {
    events.inc({ type: event.type });
    if ("usage" in event) {
      tokens.inc({ direction: "input" }, event.usage.inputTokens);
      tokens.inc({ direction: "output" }, event.usage.outputTokens);
    }
    const { ids = [], change } = messageChange(event) ?? {};
    if (change?.status && change.status !== "sent") receipts.inc({ status: change.status }, ids.length);
    if (event.type === "message.delivered")
      for (const { at } of await store.messagesOf(taskId, ids)) messageLatency.observe(secondsBetween(at, event.at));
    if (event.type !== "question.answered") return;
    const question = await store.question(event.id);
    if (question)
      questionLatency.observe({ kind: question.kind, by: event.by.kind }, secondsBetween(question.at, event.at));
  }
  bus.subscribeToOwn((task, committed) => {
    for (const event of committed)
      count(task.id, event).catch((error: unknown) => log.warn({ err: error }, "An event was not counted"));
  });
  return registry;
}
