import type { PushSubscription } from "@/server/core/inputs";
import type { Db } from "./database";

export class Subscriptions {
  constructor(private readonly db: Db) {}

  async all(): Promise<PushSubscription[]> {
    return (await this.db.pushSubscription.findMany()).map(({ endpoint, ...keys }) => ({ endpoint, keys }));
  }

  async save({ endpoint, keys }: PushSubscription): Promise<void> {
    await this.db.pushSubscription.upsert({ where: { endpoint }, create: { endpoint, ...keys }, update: keys });
  }

  async remove(endpoint: string): Promise<void> {
    await this.db.pushSubscription.deleteMany({ where: { endpoint } });
  }
}
