import { randomBytes } from "node:crypto";
import { isIP } from "node:net";
import { RateLimiterMemory } from "rate-limiter-flexible";
import type { TokenScope } from "@/server/core/inputs";
import { LIMITS } from "@/server/core/limits";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import type { Author } from "@/server/core/vocabulary";
import { bearerIn, digest, isSameToken } from "./secrets";
import { OWNER, type Sessions } from "./sessions";
import { Tokens, type Bearer } from "./tokens";

export type Caller = Bearer & { person: Author };

const LINK_MS = 24 * 3600 * 1000;

const linkId = (token: string): string => `sign-in-link:${digest(token).toString("hex")}`;

/** Who may talk to this server. */
export class Access {
  readonly tokens: Tokens;
  /** For the command line on this machine. It is left in the data folder, and lasts as long as this process. */
  readonly localToken = randomBytes(24).toString("base64url");
  private readonly requests = new RateLimiterMemory({ points: LIMITS.requestsPerSecond, duration: 1 });
  private readonly signIns = new RateLimiterMemory({ points: LIMITS.failedSignInsPerMinute, duration: 60 });

  constructor(
    private readonly sessions: Sessions,
    private readonly listenHost: string,
    private readonly config: () => { ownerToken: string | null; publicUrl: URL | null },
  ) {
    this.tokens = new Tokens(sessions);
  }

  /** A page on another site can reach this server only under a name of its own, which this refuses. */
  refuseHost(host: string | undefined): Refusal | undefined {
    const name = URL.parse(`http://${host ?? ""}`)?.hostname.replaceAll(/^\[|\]$/g, "") ?? "";
    if (["localhost", this.listenHost.toLowerCase(), this.config().publicUrl?.hostname].includes(name) || isIP(name))
      return undefined;
    return refuse(
      "forbidden",
      "This server does not answer to that host name. Use its address, or set public_url in tiller.yaml.",
    );
  }

  /** Browsers send cookies with other sites' requests too, so one that `writes` must come from this very origin. */
  async identify(headers: Headers, writes: boolean, scope: TokenScope = "api"): Promise<Result<Caller>> {
    const bearer = bearerIn(headers.get("authorization"));
    const known = await (bearer === null ? this.sessionOf(headers) : this.bearerOf(bearer));
    if (!known) return refuse("unauthenticated", "Sign in, or send a valid token as “Authorization: Bearer TOKEN”.");
    if (known.scope !== "api" && known.scope !== scope)
      return refuse("forbidden", `This token is only for ${known.scope === "mcp" ? "/mcp" : "attaching agents"}.`);
    const { credential } = known;
    const refusal = this.refuseOrigin(headers, writes && bearer === null);
    if (refusal) return refusal;
    if ((await this.requests.penalty(credential)).consumedPoints > LIMITS.requestsPerSecond) {
      return refuse("limit_reached", `One credential may make ${LIMITS.requestsPerSecond} requests a second.`);
    }
    return accept({ ...known, person: { kind: "person", name: OWNER.name } });
  }

  /** A token that signs in once. */
  async newLinkToken(): Promise<string> {
    const token = randomBytes(24).toString("base64url");
    const { internalAdapter } = await this.sessions.$context;
    await internalAdapter.createVerificationValue({
      identifier: linkId(token),
      value: OWNER.email,
      expiresAt: new Date(Date.now() + LINK_MS),
    });
    return token;
  }

  /** Gives the headers that set the session's cookie. */
  async signIn(token: string, headers: Headers, address: string): Promise<Result<Headers>> {
    const refusal = this.refuseOrigin(headers, false);
    if (refusal) return refusal;
    // Counted first and given back on success, so that guesses made at once all count.
    if ((await this.signIns.penalty(address)).consumedPoints > LIMITS.failedSignInsPerMinute) {
      return refuse(
        "limit_reached",
        `There have been ${LIMITS.failedSignInsPerMinute} failed sign-ins within a minute. Wait for the next.`,
      );
    }
    if (!this.isOwnerToken(token) && !(await this.useLink(token))) {
      return refuse(
        "unauthenticated",
        "That link or token is wrong, used or expired. Tiller prints a new link each time it starts.",
      );
    }
    await this.signIns.reward(address);
    return accept((await this.sessions.api.signInOwner({ returnHeaders: true })).headers);
  }

  async signOut(headers: Headers): Promise<Headers> {
    return (await this.sessions.api.signOut({ headers, returnHeaders: true })).headers;
  }

  private async sessionOf(headers: Headers): Promise<Bearer | null> {
    const found = await this.sessions.api.getSession({ headers });
    return found && { credential: found.session.id, label: "A browser", scope: "api" };
  }

  private async bearerOf(token: string): Promise<Bearer | null> {
    if (this.isOwnerToken(token)) return { credential: "token", label: "TILLER_TOKEN", scope: "api" };
    if (isSameToken(token, this.localToken)) return { credential: "local", label: "The command line", scope: "api" };
    return this.tokens.bearerOf(token);
  }

  private async useLink(token: string): Promise<boolean> {
    const link = await (await this.sessions.$context).internalAdapter.consumeVerificationValue(linkId(token));
    return link !== null && link.expiresAt > new Date();
  }

  private isOwnerToken(token: string): boolean {
    return isSameToken(token, this.config().ownerToken);
  }

  private refuseOrigin(headers: Headers, required: boolean): Refusal | undefined {
    const origin = headers.get("origin");
    if (
      origin === null ? !required : [`http://${headers.get("host")}`, this.config().publicUrl?.origin].includes(origin)
    )
      return undefined;
    return refuse("forbidden", "The request's Origin is not this server.");
  }
}
