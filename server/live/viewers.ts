import { randomUUID } from "node:crypto";
import type { Viewer } from "@/server/core/team";
import type { Announcements, Bus } from "./bus";

const TICK_MS = 100;
const REPEAT_MS = 5000;
/** A server that has died announces nothing, so its last announcement expires after this long. */
const EXPIRY_MS = 3 * REPEAT_MS;

export type TaskViews = Announcements["looking"]["looks"];

/**
 * Who has each task on their screen, on any server. Each server announces all of its own viewers at a change, and again
 * at intervals.
 */
export class Viewers {
  private readonly server = randomUUID();
  private readonly byServer = new Map<string, { looks: TaskViews; heardAt: number }>();
  private byTask = new Map<string, Viewer[]>();
  private readonly repeats = setInterval(() => this.announceOwn(), REPEAT_MS);
  private tick: NodeJS.Timeout | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly ownViews: () => TaskViews,
    private readonly onChange: (taskId: string, people: Viewer[]) => void,
  ) {
    bus.on("looking", ({ server, looks }) => {
      if (looks.length > 0) this.byServer.set(server, { looks, heardAt: Date.now() });
      else this.byServer.delete(server);
      this.merge();
    });
  }

  viewersOf(taskId: string): Viewer[] {
    return this.byTask.get(taskId) ?? [];
  }

  changedHere(): void {
    this.tick ??= setTimeout(() => this.announceOwn(), TICK_MS);
  }

  close(): void {
    clearInterval(this.repeats);
    clearTimeout(this.tick);
  }

  private announceOwn(): void {
    clearTimeout(this.tick);
    this.tick = undefined;
    const looks = this.ownViews();
    if (looks.length > 0 || this.byServer.has(this.server))
      this.bus.announce("looking", { server: this.server, looks });
    else this.merge();
  }

  private merge(): void {
    for (const [server, { heardAt }] of this.byServer)
      if (Date.now() - heardAt > EXPIRY_MS) this.byServer.delete(server);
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
        this.onChange(taskId, this.viewersOf(taskId));
  }
}
