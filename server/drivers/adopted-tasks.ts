import type { AdoptedTask, AdoptionOrder, AdoptionPort } from "@/server/core/ports";
import { accept, type Result } from "@/server/core/refusal";

/** One hold on each live guest, shared by the requests that concern it, and let go when the task ends. */
export class AdoptedTasks {
  private readonly held = new Map<string, AdoptedTask>();

  constructor(private readonly adoption: AdoptionPort) {}

  async get(id: string): Promise<Result<AdoptedTask>> {
    const known = this.held.get(id);
    return known && !known.state.outcome ? accept(known) : this.keep(await this.adoption.hold(id));
  }

  async adopt(id: string, order: AdoptionOrder): Promise<Result<AdoptedTask>> {
    const known = this.held.get(id);
    return known && !known.state.outcome ? accept(known) : this.keep(await this.adoption.adopt(id, order));
  }

  private keep(taken: Result<AdoptedTask>): Result<AdoptedTask> {
    if (taken.error) return taken;
    const guest = taken.value;
    const { id } = guest.state;
    const rival = this.held.get(id);
    if (rival && !rival.state.outcome) {
      guest.dispose();
      return accept(rival);
    }
    this.held.set(id, guest);
    void (async () => {
      while (!guest.state.outcome) await guest.changed();
      guest.dispose();
      if (this.held.get(id) === guest) this.held.delete(id);
    })();
    return taken;
  }
}
