import { isAPIError } from "better-auth/api";
import { RateLimiterMemory } from "rate-limiter-flexible";
import type { Config } from "@/server/config/load";
import { LIMITS } from "@/server/core/limits";
import { accept, refuse, type Result } from "@/server/core/refusal";
import {
  BUILT_IN_OWNER,
  personOf,
  type Joining,
  type LinkPurpose,
  type Login,
  type PasswordChange,
  type Reset,
  type SignInWays,
} from "@/server/core/team";
import type { Access, Caller } from "./access";
import { linkDigest, newToken } from "./secrets";
import { METHODS, type AuthStores, type BetterAuth } from "./sessions";
import { refuseIfTaken } from "./team";
import { isOwnerToken } from "./tokens";

const LINK_MS = 24 * 3600 * 1000;

const linkId = (token: string): string => `sign-in-link:${linkDigest(token)}`;

const invalidLink = refuse("unauthenticated", "That link is wrong, used or expired. Ask an owner for a new one.");

/** The headers that set the session's cookie. */
type SignedIn = Promise<Result<Headers>>;

/** The cookies of a reply from better-auth, or the given refusal if better-auth throws a 4xx error. */
const cookiesOr = (refusal: Result<Headers>, reply: Promise<{ headers: Headers }>): SignedIn =>
  reply.then(
    ({ headers }) => accept(headers),
    (error: unknown) => (isAPIError(error) && error.statusCode < 500 ? refusal : Promise.reject(error)),
  );

/** Every way to sign in except OIDC. `address` is the caller's IP address, against which failures are counted. */
export class SignIn {
  private readonly failures = new RateLimiterMemory({ points: LIMITS.failedSignInsPerMinute, duration: 60 });

  constructor(private readonly parts: AuthStores & { sessions: BetterAuth; access: Access; config: () => Config }) {}

  async ways(): Promise<SignInWays> {
    const { people, config } = this.parts;
    return { password: (await people.signInMethods()).includes(METHODS.password), oidc: config().oidc?.name ?? null };
  }

  /** A token that signs in once, as the built-in owner. */
  async newLinkToken(): Promise<string> {
    const token = newToken();
    const { internalAdapter } = await this.parts.sessions.$context;
    await internalAdapter.createVerificationValue({
      identifier: linkId(token),
      value: BUILT_IN_OWNER.id,
      expiresAt: new Date(Date.now() + LINK_MS),
    });
    return token;
  }

  login(login: Login, address: string): SignedIn {
    if ("token" in login) return this.rateLimited(address, () => this.asBuiltInOwner(login.token));
    const wrong = refuse("unauthenticated", "That email address or password is wrong.");
    const attempt = () => cookiesOr(wrong, this.parts.sessions.api.signInEmail({ body: login, returnHeaders: true }));
    // Guesses at one account count together, wherever they come from.
    return this.rateLimited(address, () => this.rateLimited(login.email, attempt));
  }

  /** What a link is for: the role that it invites to, or the account that it resets. */
  describe(token: string, address: string): Promise<Result<LinkPurpose>> {
    const { people } = this.parts;
    return this.rateLimited(address, async () => {
      const link = await people.link({ digest: linkDigest(token) });
      const member = link?.account ? await people.get(link.account) : null;
      return link ? accept({ role: link.role, email: member?.email ?? null }) : invalidLink;
    });
  }

  join({ token, ...account }: Joining, address: string): SignedIn {
    const { people, sessions } = this.parts;
    return this.rateLimited(address, async () => {
      if (!(await people.link({ digest: linkDigest(token) }))?.role) return invalidLink;
      const body = { ...account, invitation: token };
      return (
        (await refuseIfTaken(people, account.email)) ??
        cookiesOr(invalidLink, sessions.api.signUpEmail({ body, returnHeaders: true }))
      );
    });
  }

  reset({ token, password }: Reset, address: string): SignedIn {
    const { people, sessions, audit, access } = this.parts;
    return this.rateLimited(address, async () => {
      const link = await people.link({ digest: linkDigest(token) });
      const member = link?.account ? await people.get(link.account) : null;
      if (!link || !member || !(await people.takeLink(link.id))) return invalidLink;
      const context = await sessions.$context;
      await people.resetTo(member.id, await context.password.hash(password));
      await audit.add(personOf(member), "password.reset");
      await access.changed();
      return cookiesOr(invalidLink, sessions.api.signInAs({ body: { id: member.id }, returnHeaders: true }));
    });
  }

  /** A change ends the account's other sessions. */
  async changePassword({ member, person, headers }: Caller, { current = "", password }: PasswordChange): SignedIn {
    const { people, sessions, audit, access } = this.parts;
    if (member.email === BUILT_IN_OWNER.email)
      return refuse("invalid_input", "Save your email address first, since a password signs in with it.");
    const isFirst = !(await people.signInMethods(member.id)).includes(METHODS.password);
    const body = { currentPassword: current, newPassword: password, revokeOtherSessions: true };
    const changed = await this.rateLimited(member.id, () =>
      cookiesOr(
        refuse("invalid_input", "That is not your present password."),
        isFirst
          ? sessions.api.setPassword({ body, headers, returnHeaders: true })
          : sessions.api.changePassword({ body, headers, returnHeaders: true }),
      ),
    );
    if (changed.error) return changed;
    await audit.add(person, "password.changed");
    await access.changed();
    return changed;
  }

  async signOut(headers: Headers): Promise<Headers> {
    const reply = await this.parts.sessions.api.signOut({ headers, returnHeaders: true });
    await this.parts.access.changed();
    return reply.headers;
  }

  private async asBuiltInOwner(token: string): SignedIn {
    const { sessions, people, config } = this.parts;
    const wrong = refuse(
      "unauthenticated",
      "That link or token is wrong, used or expired. Tiller prints a new link each time it starts.",
    );
    if (!isOwnerToken(token, config().ownerToken)) {
      const { internalAdapter } = await sessions.$context;
      const link = await internalAdapter.consumeVerificationValue(linkId(token));
      if (!link || link.expiresAt <= new Date()) return wrong;
    }
    await people.storeBuiltInOwner();
    return cookiesOr(wrong, sessions.api.signInAs({ body: { id: BUILT_IN_OWNER.id }, returnHeaders: true }));
  }

  private async rateLimited<T>(key: string, attempt: () => Promise<Result<T>>): Promise<Result<T>> {
    // Counted first and given back on success, so that guesses made at once all count.
    const { consumedPoints } = await this.failures.penalty(key);
    if (consumedPoints > LIMITS.failedSignInsPerMinute) {
      return refuse(
        "limit_reached",
        `There have been ${LIMITS.failedSignInsPerMinute} failed sign-ins within a minute. Wait for the next.`,
      );
    }
    const result = await attempt();
    if (!result.error) await this.failures.reward(key);
    return result;
  }
}
