import { randomUUID } from "node:crypto";
import type { Viewer } from "@/server/core/team";
import type { Announcements, Bus } from "./bus";

const TICK_MS = 100;
const REPEAT_MS = 5000;
/** A server that has gone says nothing, so what it last said runs out. */
const TRUSTED_MS = 3 * REPEAT_MS;

export type Looks = Announcements["looking"]["looks"];

/** Who has each task on their screen, on any server. Each server tells the others of all its own, again and again. */
export class Viewers {
  private readonly server = randomUUID();
  private readonly byServer = new Map<string, { looks: Looks; at: number }>();
  private byTask = new Map<string, Viewer[]>();
  private readonly repeats = setInterval(() => this.tell(), REPEAT_MS);
  private tick: NodeJS.Timeout | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly here: () => Looks,
    private readonly onChange: (taskId: string, people: Viewer[]) => void,
  ) {
    bus.on("looking", ({ server, looks }) => {
      if (looks.length > 0) this.byServer.set(server, { looks, at: Date.now() });
      else this.byServer.delete(server);
      this.merge();
    });
  }

  at(taskId: string): Viewer[] {
    return this.byTask.get(taskId) ?? [];
  }

  changedHere(): void {
    this.tick ??= setTimeout(() => this.tell(), TICK_MS);
  }

  close(): void {
    clearInterval(this.repeats);
    clearTimeout(this.tick);
  }

  private tell(): void {
    clearTimeout(this.tick);
    this.tick = undefined;
    const looks = this.here();
    if (looks.length > 0 || this.byServer.has(this.server))
      this.bus.announce("looking", { server: this.server, looks });
    else this.merge();
  }

  private merge(): void {
    for (const [server, { at }] of this.byServer) if (Date.now() - at > TRUSTED_MS) this.byServer.delete(server);
    const all = [...this.byServer.values()].flatMap(({ looks }) => looks);
    const before = this.byTask;
    this.byTask = new Map();
    for (const [taskId, looks] of Map.groupBy(all, ([id]) => id)) {
      const people = [...new Map(looks.map(([, viewer]) => [viewer.id, viewer])).values()];
      this.byTask.set(
        taskId,
        people.toSorted((a, b) => a.id.localeCompare(b.id)),
      );
    }
    for (const taskId of new Set([...before.keys(), ...this.byTask.keys()]))
      if (JSON.stringify(before.get(taskId)) !== JSON.stringify(this.byTask.get(taskId)))
        this.onChange(taskId, this.at(taskId));
  }
}
