import { randomUUID } from "node:crypto";
import type { Config } from "@/server/config/load";
import type { Nothing } from "@/server/core/inputs";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import {
  BUILT_IN_OWNER,
  type MadeLink,
  type Me,
  type Member,
  type NewInvitation,
  type NewToken,
  type Profile,
  type Role,
} from "@/server/core/team";
import { secondsAfter } from "@/server/core/time";
import type { People } from "@/server/store/people";
import type { Access, Caller } from "./access";
import { linkDigest, newToken } from "./secrets";
import { METHODS, type AuthStores } from "./sessions";
import type { Tokens } from "./tokens";

const RESET_HOURS = 24;

const label = ({ name, email }: Profile): string => `${name} (${email})`;

export async function refuseIfTaken(people: People, email: string, self?: string): Promise<Refusal | undefined> {
  const others = [BUILT_IN_OWNER, ...(await people.all())].filter(({ id }) => id !== self);
  return others.some((member) => member.email === email)
    ? refuse("id_conflict", "Another account has that email address.")
    : undefined;
}

/** Changes to people, their links and their tokens. The route table has checked the caller's right to each. */
export class Team {
  constructor(private readonly parts: AuthStores & { access: Access; tokens: Tokens; config: () => Config }) {}

  async describe(member: Member): Promise<Me> {
    const { people, config } = this.parts;
    const all = await people.all();
    const methods = await people.signInMethods(member.id);
    const { oidc } = config();
    return {
      ...member,
      alone: all.length === 1,
      hasPassword: methods.includes(METHODS.password),
      oidc: oidc && { name: oidc.name, linked: methods.includes(METHODS.oidc) },
    };
  }

  async setProfile({ member, person }: Caller, profile: Profile): Promise<Result<Me>> {
    const { people, audit, access } = this.parts;
    if (profile.name === member.name && profile.email === member.email) return accept(await this.describe(member));
    const taken = await refuseIfTaken(people, profile.email, member.id);
    if (taken) return taken;
    await people.storeBuiltInOwner();
    await people.setProfile(member.id, profile);
    await audit.add(person, "person.changed", label(profile), member.email);
    await access.changed();
    return accept(await this.describe({ ...member, ...profile }));
  }

  async invite(caller: Caller, { role, hours }: NewInvitation): Promise<MadeLink> {
    const link = await this.newLink(caller, hours, { role, account: null });
    await this.parts.audit.add(caller.person, "invitation.made", `As ${role}`);
    return link;
  }

  async revokeInvitation({ person }: Caller, id: string): Promise<Result<Nothing>> {
    const { people, audit } = this.parts;
    const link = await people.link({ id });
    if (!link?.role || !(await people.takeLink(id))) return refuse("not_found", `There is no open invitation ${id}.`);
    await audit.add(person, "invitation.revoked", `As ${link.role}`);
    return accept({});
  }

  async resetLink(caller: Caller, id: string): Promise<Result<MadeLink>> {
    const found = await this.find(id);
    if (found.error) return found;
    const link = await this.newLink(caller, RESET_HOURS, { role: null, account: id });
    await this.parts.audit.add(caller.person, "reset_link.made", label(found.value));
    return accept(link);
  }

  async setRole({ person }: Caller, id: string, role: Role): Promise<Result<Member>> {
    const { people, audit, access } = this.parts;
    const found = await this.findChangeable(id);
    if (found.error || found.value.role === role) return found;
    await people.setRole(id, role);
    await access.changed();
    await audit.add(person, "role.changed", `${label(found.value)}, from ${found.value.role} to ${role}`);
    return accept({ ...found.value, role });
  }

  async remove({ member, person }: Caller, id: string): Promise<Result<Nothing>> {
    const { people, audit, access } = this.parts;
    const found = await this.findChangeable(id);
    if (found.error) return found;
    await people.remove(id);
    await access.changed();
    await audit.add(person, "person.removed", label(found.value), member.email);
    return accept({});
  }

  async makeToken({ member, person }: Caller, token: NewToken): Promise<{ id: string; token: string }> {
    const made = await this.parts.tokens.create(token, member.id);
    await this.parts.audit.add(person, "token.made", `${token.name} (${token.scope})`);
    return made;
  }

  async revokeToken({ member, person }: Caller, id: string): Promise<Result<Nothing>> {
    const { tokens, people, audit, access } = this.parts;
    const revoked = await tokens.revoke(member, id);
    if (revoked.error) return revoked;
    await access.changed();
    const { name, account } = revoked.value;
    const maker = account === member.id ? null : await people.get(account);
    await audit.add(person, "token.revoked", maker ? `${name}, of ${label(maker)}` : name);
    return accept({});
  }

  private async find(id: string): Promise<Result<Member>> {
    const member = await this.parts.people.get(id);
    return member ? accept(member) : refuse("not_found", `There is no person ${id}.`);
  }

  /**
   * Finds an account that may be removed or given another role. The built-in owner may not, so that there is always an
   * owner, even if two others demote each other at once.
   */
  private async findChangeable(id: string): Promise<Result<Member>> {
    return id === BUILT_IN_OWNER.id
      ? refuse("invalid_input", "The built-in owner stays an owner. To hand that account on, make a reset link for it.")
      : this.find(id);
  }

  private async newLink(
    { member, headers }: Caller,
    hours: number,
    purpose: { role: Role | null; account: string | null },
  ): Promise<MadeLink> {
    const id = randomUUID();
    const token = newToken();
    const expiresAt = secondsAfter(new Date().toISOString(), hours * 3600);
    // The built-in owner is stored before anyone joins, so that no new account can take its email address.
    await this.parts.people.storeBuiltInOwner();
    await this.parts.people.addLink({ id, digest: linkDigest(token), maker: member.id, expiresAt, ...purpose });
    const origin = this.parts.config().publicUrl?.origin ?? `http://${headers.get("host")}`;
    // After the #, the token reaches no proxy's log.
    return { id, expiresAt, url: `${origin}/join#${token}` };
  }
}
