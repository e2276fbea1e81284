import type { Instant } from "@/server/core/time";
import type { Db } from "./database";

/** The deadline for each attached agent's next heartbeat. */
export class PresenceTable {
  constructor(private readonly db: Db) {}

  async expect(taskId: string, by: Instant): Promise<void> {
    await this.db.presence.upsert({ where: { taskId }, create: { taskId, by }, update: { by } });
  }

  async expectIfNone(taskId: string, by: Instant): Promise<void> {
    await this.db.presence.upsert({ where: { taskId }, create: { taskId, by }, update: {} });
  }

  async listDeadlines(now: Instant): Promise<{ tracked: Set<string>; overdue: { taskId: string; by: Instant }[] }> {
    const rows = await this.db.presence.findMany({ include: { task: { select: { live: true } } } });
    const overdue = rows.filter(({ by }) => by < now);
    const live = rows.filter(({ task }) => task.live);
    if (overdue.some(({ task }) => !task.live))
      await this.db.presence.deleteMany({ where: { by: { lt: now }, task: { live: false } } });
    return { tracked: new Set(live.map(({ taskId }) => taskId)), overdue: overdue.filter(({ task }) => task.live) };
  }
}
