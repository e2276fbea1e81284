import type { Guest, GuestOrder, Outside } from "@/server/core/ports";
import { accept, type Result } from "@/server/core/refusal";

/** One hold on each live guest, shared by the requests that concern it, and let go when the task ends. */
export class Holds {
  private readonly held = new Map<string, Guest>();

  constructor(private readonly outside: Outside) {}

  async get(id: string): Promise<Result<Guest>> {
    const known = this.held.get(id);
    return known && !known.state.outcome ? accept(known) : this.keep(await this.outside.hold(id));
  }

  async adopt(id: string, order: GuestOrder): Promise<Result<Guest>> {
    const known = this.held.get(id);
    return known && !known.state.outcome ? accept(known) : this.keep(await this.outside.adopt(id, order));
  }

  private keep(taken: Result<Guest>): Result<Guest> {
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
