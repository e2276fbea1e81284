import type { PushSubscription } from "@/server/core/inputs";
import { sees } from "@/server/core/team";
import type { Db } from "./database";
import { People } from "./people";

export class Subscriptions {
  constructor(private readonly db: Db) {}

  /**
   * The push subscriptions of everyone who may see a task that is private to this account, or with null, a shared task.
   */
  async seeing(privateTo: string | null): Promise<PushSubscription[]> {
    const rows = await this.db.pushSubscription.findMany();
    const people = rows.length > 0 ? await new People(this.db).all() : [];
    return rows
      .filter(({ account }) => people.some((member) => member.id === account && sees(member, privateTo)))
      .map(({ endpoint, p256dh, auth }) => ({ endpoint, keys: { p256dh, auth } }));
  }

  async save(account: string, { endpoint, keys }: PushSubscription): Promise<void> {
    const update = { account, ...keys };
    await this.db.pushSubscription.upsert({ where: { endpoint }, create: { endpoint, ...update }, update });
  }

  async remove(endpoint: string, account?: string): Promise<void> {
    await this.db.pushSubscription.deleteMany({ where: { endpoint, account } });
  }
}
