import { BUILT_IN_OWNER, type Invitation, type Member, type Profile, type Role } from "@/server/core/team";
import type { Db } from "./database";
import type { Link as LinkRow } from "./generated/sqlite/client";

type AccountLink = LinkRow & { role: Role | null };

const select = { id: true, name: true, email: true, role: true } as const;

const unexpired = () => ({ expiresAt: { gt: new Date().toISOString() } });

/** Accounts, and the links that make or reset one. The built-in owner has no row until something needs it. */
export class People {
  constructor(private readonly db: Db) {}

  async get(id: string): Promise<Member | null> {
    const row = (await this.db.user.findFirst({ where: { id }, select })) as Member | null;
    return row ?? (id === BUILT_IN_OWNER.id ? BUILT_IN_OWNER : null);
  }

  /** The built-in owner, then the others in the order that they joined. */
  async all(): Promise<Member[]> {
    const rows = (await this.db.user.findMany({ select, orderBy: { createdAt: "asc" } })) as Member[];
    const isBuiltIn = ({ id }: Member) => id === BUILT_IN_OWNER.id;
    return [rows.find(isBuiltIn) ?? BUILT_IN_OWNER, ...rows.filter((row) => !isBuiltIn(row))];
  }

  async storeBuiltInOwner(): Promise<void> {
    const now = new Date();
    const create = { ...BUILT_IN_OWNER, emailVerified: false, createdAt: now, updatedAt: now };
    await this.db.user.upsert({ where: { id: create.id }, create, update: { role: create.role } });
  }

  /** How one account can sign in, or with no id, how any can. */
  async signInMethods(userId?: string): Promise<string[]> {
    const groups = await this.db.account.groupBy({ by: ["providerId"], where: { userId } });
    return groups.map(({ providerId }) => providerId);
  }

  async setProfile(id: string, profile: Profile): Promise<void> {
    await this.db.user.updateMany({ where: { id }, data: profile });
  }

  /** Changes a role. Someone who is no longer an owner loses the invitations and reset links that they made. */
  setRole(id: string, role: Role): Promise<void> {
    return this.db.$transaction(async (tx) => {
      await tx.user.updateMany({ where: { id }, data: { role } });
      if (role !== "owner") await tx.link.deleteMany({ where: { maker: id } });
    });
  }

  /** Their sessions and ways to sign in go with the row. */
  remove(id: string): Promise<void> {
    return this.db.$transaction(async (tx) => {
      await tx.user.deleteMany({ where: { id } });
      await tx.apikey.deleteMany({ where: { referenceId: id } });
      await tx.pushSubscription.deleteMany({ where: { account: id } });
      await tx.readMark.deleteMany({ where: { account: id } });
      await tx.link.deleteMany({ where: { OR: [{ maker: id }, { account: id }] } });
    });
  }

  /** Ends an account's sessions, notifications and ways to sign in, and gives it one password. */
  resetTo(userId: string, password: string): Promise<void> {
    const now = new Date();
    return this.db.$transaction(async (tx) => {
      await tx.session.deleteMany({ where: { userId } });
      await tx.account.deleteMany({ where: { userId } });
      await tx.pushSubscription.deleteMany({ where: { account: userId } });
      const ids = { id: userId, accountId: userId, userId };
      await tx.account.create({ data: { ...ids, providerId: "credential", password, createdAt: now, updatedAt: now } });
    });
  }

  /** Stores a link. A reset link replaces any earlier one for the same account. */
  async addLink(link: AccountLink): Promise<void> {
    if (link.account) await this.db.link.deleteMany({ where: { account: link.account } });
    await this.db.link.deleteMany({ where: { NOT: unexpired() } });
    await this.db.link.create({ data: link });
  }

  async link(by: { digest: string } | { id: string }): Promise<AccountLink | null> {
    return (await this.db.link.findFirst({ where: { ...by, ...unexpired() } })) as AccountLink | null;
  }

  /** Uses a link up. If several callers try at once, only one gets true. */
  async takeLink(id: string): Promise<boolean> {
    return (await this.db.link.deleteMany({ where: { id } })).count > 0;
  }

  async invitations(): Promise<Invitation[]> {
    const [links, people] = await Promise.all([
      this.db.link.findMany({ where: { account: null, ...unexpired() }, orderBy: { expiresAt: "asc" } }),
      this.all(),
    ]);
    const nameOf = (id: string) => people.find((member) => member.id === id)?.name ?? "";
    return links.map(({ id, role, maker, expiresAt }) => ({ id, role: role as Role, by: nameOf(maker), expiresAt }));
  }
}
