// oxlint-disable-next-line no-restricted-imports -- the seeded moments of messages and kills are the input
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import type { Message } from "@/server/core/shapes";
import { until } from "./gate";
import { noopCall, Rig, type ScriptedTask } from "./rig";

export type Load = { tasks: number; messages: number; kills: number; seed: number };

export type SoakResult = {
  acknowledged: number;
  kills: number;
  lost: number;
  doubled: number;
  outOfOrder: number;
  unfinished: number;
};

const numbersIn = (text: string): number[] => [...text.matchAll(/<(\d+)>/g)].map(([, number]) => Number(number));

/** Sends numbered messages to working tasks, while the server is killed at random moments. */
export async function soak({ tasks: taskCount, messages, kills, seed }: Load): Promise<SoakResult> {
  const rig = await new Rig({
    config: () => ({ max_concurrent_tasks: taskCount }),
    agents: [{ name: "soaker", tools: [], max_steps: 1e6 }],
  }).open();
  rig.supervise();
  rig.model.keepsLatestOnly = true;
  const result = { acknowledged: 0, kills: 0, lost: 0, doubled: 0, outOfOrder: 0, unfinished: 0 };
  let ending = false;

  // Every request is checked, and not only the last.
  const script = ({ userText }: { userText: string }) => {
    const seen = numbersIn(userText);
    result.doubled += seen.length - new Set(seen).size;
    result.outOfOrder += seen.filter((number, index) => number < (seen[index - 1] ?? -1)).length;
    return ending ? {} : { text: ["One ", "two ", "three."], chunkDelayMs: 200, calls: [noopCall] };
  };
  const tasks = Array.from({ length: taskCount }, () => rig.plan(script));
  for (const { key, prompt } of tasks) await rig.ok("POST", "/tasks", { id: key, agent: "soaker", prompt });

  const each = messages / taskCount;
  async function sendTo({ key }: ScriptedTask, offset: number): Promise<void> {
    for (let number = 0; number < each; number += 1) {
      // The messages are spread over the kills, so that each kill finds some in flight.
      const killsBefore = Math.floor((kills * (number + offset / taskCount)) / each);
      await until(`kill ${killsBefore}`, () => result.kills >= killsBefore, Infinity);
      await sleep((offset * 37 + number * 101) % 2000);
      await rig.ok("POST", `/tasks/${key}/messages`, {
        id: `m${number}`,
        text: `<${number}>`,
        when: (number + offset) % 10 === 0 ? "now" : "next_step",
      });
      result.acknowledged += 1;
    }
  }
  async function killRepeatedly(): Promise<void> {
    const waits = await fc.sample(fc.noBias(fc.integer({ min: 0, max: 2000 })), { seed, numRuns: kills });
    for (const [index, wait] of waits.entries()) {
      // Five crashes with no step between them rightly fail a task, so every third life is long enough for one.
      const steps = index % 3 === 0 ? tasks.map((task) => task.requests[0]?.results.length ?? 0) : [];
      const hasStepped = (before: number, at: number) => (tasks[at]?.requests[0]?.results.length ?? 0) >= before + 2;
      await until("a step of every task", () => steps.every(hasStepped), Infinity);
      await sleep(wait);
      await rig.server.stop("SIGKILL");
      await rig.server.revive();
      result.kills += 1;
    }
  }

  try {
    await Promise.all([killRepeatedly(), ...tasks.map(sendTo)]);
    ending = true;
    for (const task of tasks) {
      await task.reach("completed").catch(() => (result.unfinished += 1));
      const read = new Set(numbersIn(task.requests[0]?.userText ?? ""));
      const receipts = await rig.list<Message>(`/tasks/${task.key}/messages`);
      result.doubled += Math.max(0, receipts.length - each);
      result.lost +=
        each -
        receipts.filter(({ status, text }) => status === "delivered" && read.has(numbersIn(text)[0] ?? -1)).length;
    }
    return result;
  } finally {
    await rig.close();
  }
}
