import type { AdoptionOrder } from "@/server/core/orders";
import type { AdoptedTask, AdoptionPort } from "@/server/core/ports";
import { accept, type Result } from "@/server/core/refusal";

/** Keeps one `AdoptedTask` for each live task, for all the requests about it, and disposes of it when the task ends. */
export class AdoptedTasks {
  private readonly byId = new Map<string, AdoptedTask>();

  constructor(private readonly adoption: AdoptionPort) {}

  async get(id: string): Promise<Result<AdoptedTask>> {
    const known = this.live(id);
    return known ? accept(known) : this.keep(await this.adoption.get(id));
  }

  async adopt(id: string, order: AdoptionOrder): Promise<Result<AdoptedTask>> {
    const known = this.live(id);
    return known ? accept(known) : this.keep(await this.adoption.adopt(id, order));
  }

  private live(id: string): AdoptedTask | undefined {
    const task = this.byId.get(id);
    return task?.state.outcome ? undefined : task;
  }

  private keep(found: Result<AdoptedTask>): Result<AdoptedTask> {
    if (found.error) return found;
    const task = found.value;
    // Another request may have got the same task meanwhile.
    const earlier = this.live(task.state.id);
    if (earlier) {
      task.dispose();
      return accept(earlier);
    }
    this.byId.set(task.state.id, task);
    void this.dropAtItsEnd(task);
    return found;
  }

  private async dropAtItsEnd(task: AdoptedTask): Promise<void> {
    while (!task.state.outcome) await task.changed();
    task.dispose();
    if (this.byId.get(task.state.id) === task) this.byId.delete(task.state.id);
  }
}
