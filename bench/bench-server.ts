import { setTimeout as sleep } from "node:timers/promises";
import type { Task } from "@/server/core/shapes";
import { Rig } from "@/test/support/rig";
import { promptFor, startModel, type BenchModel, type Workload } from "./model";

/** The production server, with storage and receipts on, against the benchmark's model. */
export class BenchServer {
  private keys = 0;

  private constructor(
    readonly rig: Rig,
    readonly model: BenchModel,
  ) {}

  static async open(env?: Record<string, string>): Promise<BenchServer> {
    const model = await startModel();
    const provider = { type: "openai-compatible", base_url: model.url };
    const config = {
      providers: { test: provider, small: { ...provider, context_window: 20_000 } },
      max_concurrent_tasks: 1100,
      permissions: { allow: ["lab__*"] },
      subagents: [
        { name: "worker", tools: [], can_delegate: false, can_ask_questions: false, max_steps: 100_000 },
        { name: "tooled", tools: ["lab__work"], can_delegate: false },
      ],
    };
    return new BenchServer(await new Rig({ config: () => config, env }).open(), model);
  }

  newKey(): string {
    this.keys += 1;
    return `t${this.keys}`;
  }

  /** Gives the task's id, which is also its key at the model. */
  async start(workload: Workload, fields: object = {}): Promise<string> {
    const id = this.newKey();
    await this.rig.ok("POST", "/tasks", { id, name: id, agent: "worker", prompt: promptFor(id, workload), ...fields });
    return id;
  }

  /** Waits for tasks to end. It throws unless the model saw every step, and all of the last one's text arrived. */
  async finish(ids: string[], { steps, chunks }: Workload): Promise<void> {
    // The model is asked first, since that costs the server nothing.
    while (ids.some((id) => (this.model.served.get(id) ?? 0) < steps)) await sleep(50);
    for (const id of ids) {
      let task: Task;
      while ((task = await this.rig.ok<Task>("GET", `/tasks/${id}`)).status === "running") await sleep(200);
      if (task.result?.length !== chunks * 5 || task.step !== steps)
        throw new Error(`${id} did not do its whole workload: ${task.activity.text}`);
    }
  }

  /** A finished task whose transcript has this many entries: five a step. */
  async transcriptOf(entries: number): Promise<string> {
    const workload = { steps: entries / 5, chunks: 30, calls: 3 };
    const id = await this.start(workload, { model: "small:scripted" });
    await this.finish([id], workload);
    return id;
  }

  async close(): Promise<void> {
    await this.rig.close();
    this.model.close();
  }
}
