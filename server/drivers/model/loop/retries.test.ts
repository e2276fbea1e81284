import { expect, onTestFinished, test, vi } from "vitest";
import { defineAgent } from "@/server/config/agent-spec";
import type { NewEvent } from "@/server/core/events";
import { noHighlights } from "@/server/core/highlights";
import { reduce } from "@/server/core/reduce";
import type { TaskState } from "@/server/core/state";
import { secondsAfter } from "@/server/core/time";
import { Congestion } from "@/server/drivers/model/errors/congestion";
import type { Model } from "@/server/drivers/model/providers/model";
import type { LoopContext } from "./context";
import { retryOrFail } from "./retries";

test("an overload that never ends is waited out for a quarter of an hour, not counting a pause, and then fails the task", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const task = {
    state: { model: "a:b", retry: null, questions: [], clock: {}, highlights: noHighlights() } as unknown as TaskState,
  };
  const agent = defineAgent({ name: "a", retry_jitter: false });
  const loop = { task, history: { assignment: { agent } }, mask: String } as unknown as LoopContext;
  const model = { congestion: new Congestion(), advice: () => "" } as unknown as Model;
  const attempt = () =>
    retryOrFail(loop, model, { statusCode: 529, message: "Overloaded", responseBody: "Overloaded" });
  const now = () => new Date().toISOString();
  const record = (event: NewEvent) => (task.state = reduce(task.state, { seq: 0, at: now(), ...event }));

  const delays: number[] = [];
  let command = attempt();
  while (command.type === "retryRequest" && delays.length < 100) {
    const { error, delaySeconds, busy = false } = command;
    delays.push(delaySeconds);
    record({ type: "request.failed", step: 1, error, retryAt: secondsAfter(now(), delaySeconds), busy });
    const pauseSeconds = delays.length === 3 ? 3600 : 0;
    vi.advanceTimersByTime((delaySeconds + pauseSeconds) * 1000);
    record({ type: "request.due" });
    command = attempt();
  }
  expect(delays.slice(0, 8)).toEqual([1, 1, 2, 4, 8, 16, 30, 30]);
  expect(command).toEqual({ type: "fail", error: "a:b answered 529: Overloaded. Waited 15 minutes." });
});

test("however many tasks wait, they return over half a minute at most, and none before the provider is free", () => {
  const congestion = new Congestion();
  congestion.reportBusy("Slow down", 10, 0);
  const turns = Array.from({ length: 500 }, () => congestion.reserveRetryDelay(0));
  expect(turns.slice(0, 3)).toEqual([10, 10.5, 11]);
  expect([Math.min(...turns), Math.max(...turns)]).toEqual([10, 40]);
});
