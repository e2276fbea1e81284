import { isIP } from "node:net";
import { LRUCache } from "lru-cache";
import { RateLimiterMemory } from "rate-limiter-flexible";
import type { Config } from "@/server/config/load";
import { LIMITS } from "@/server/core/limits";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import { BUILT_IN_OWNER, Member, personOf, type TokenScope } from "@/server/core/team";
import type { Author } from "@/server/core/vocabulary";
import type { Bus } from "@/server/live/bus";
import type { People } from "@/server/store/people";
import { bearerIn, isSameToken, newToken } from "./secrets";
import type { BetterAuth } from "./sessions";
import { isOwnerToken, type Bearer, type Tokens } from "./tokens";

/**
 * Who a credential belongs to. `through` is "server" for the operator's own tokens: `TILLER_TOKEN`, and the command
 * line's.
 */
type Identity = Omit<Bearer, "account"> & { through: "browser" | "server" | "api token"; member: Member };

export type Caller = Identity & { person: Author; headers: Headers };

/**
 * A socket, a stream or a long poll. Its signal aborts once the caller's credential is revoked or expires, or their
 * role changes.
 */
export type OpenConnection = { caller: Caller; signal: AbortSignal; end: () => void };

/** Open connections are checked this often, in case another server's announcement of a change was lost. */
const RECHECK_MS = 10_000;

type Parts = {
  sessions: BetterAuth;
  tokens: Tokens;
  people: People;
  bus: Bus;
  listenHost: string;
  config: () => Config;
};

/** Who may talk to this server, and as whom. */
export class Access {
  /** For the command line on this machine. It is left in the data folder, and lasts as long as this process. */
  readonly localToken = newToken();
  private readonly requests = new RateLimiterMemory({ points: LIMITS.requestsPerSecond, duration: 1 });
  private readonly connections = new Set<OpenConnection>();
  /**
   * The built-in owner's account, cached since its role never changes, and its name is not worth a query at every
   * request.
   */
  private readonly builtInOwner = new LRUCache<string, Member>({ max: 1, ttl: RECHECK_MS });
  private rechecked = Promise.resolve();

  constructor(private readonly parts: Parts) {
    parts.bus.on("access", () => {
      this.builtInOwner.clear();
      this.rechecked = this.recheck();
    });
    setInterval(() => void this.recheck(), RECHECK_MS).unref();
  }

  /**
   * Guards against DNS rebinding: a page on another site can reach this server only under that site's own host name,
   * which this refuses.
   */
  refuseHostHeader(hostHeader: string | undefined): Refusal | undefined {
    const { listenHost, config } = this.parts;
    const name = URL.parse(`http://${hostHeader ?? ""}`)?.hostname.replaceAll(/^\[|\]$/g, "") ?? "";
    if (["localhost", listenHost.toLowerCase(), config().publicUrl?.hostname].includes(name) || isIP(name))
      return undefined;
    return refuse(
      "forbidden",
      "This server does not answer to that host name. Use its address, or set public_url in tiller.yaml.",
    );
  }

  refuseOrigin(headers: Headers, required: boolean): Refusal | undefined {
    const origin = headers.get("origin");
    const hostHeader = headers.get("host");
    const { publicUrl } = this.parts.config();
    const own = hostHeader === publicUrl?.host ? [] : [`http://${hostHeader}`];
    if (origin === null ? !required : [...own, publicUrl?.origin].includes(origin)) return undefined;
    return refuse("forbidden", "The request's Origin is not this server.");
  }

  /**
   * The cookies to set. They are marked Secure when `public_url` is https, unless the page reached this server directly
   * over http.
   */
  cookiesFor(request: Headers, reply: Headers): string[] {
    const isSecure =
      this.parts.config().publicUrl?.protocol === "https:" && !request.get("origin")?.startsWith("http:");
    return reply.getSetCookie().map((cookie) => (isSecure ? `${cookie}; Secure` : cookie));
  }

  /** Browsers send cookies with other sites' requests too, so one that `writes` must come from this very origin. */
  async identify(headers: Headers, writes: boolean, scope: TokenScope = "api"): Promise<Result<Caller>> {
    const known = await this.callerOf(headers);
    if (!known) return refuse("unauthenticated", "Sign in, or send a valid token as “Authorization: Bearer TOKEN”.");
    if (known.scope !== "api" && known.scope !== scope)
      return refuse("forbidden", `This token is only for ${known.scope === "mcp" ? "/mcp" : "attaching agents"}.`);
    const refusal = this.refuseOrigin(headers, writes && known.through === "browser");
    if (refusal) return refusal;
    const { consumedPoints } = await this.requests.penalty(known.credential);
    if (consumedPoints > LIMITS.requestsPerSecond) {
      return refuse("limit_reached", `One credential may make ${LIMITS.requestsPerSecond} requests a second.`);
    }
    return accept(known);
  }

  /**
   * Tracks a long-lived connection, so that it ends with its caller's access. It is tracked until `end` is called or
   * `closed` aborts.
   */
  trackConnection(caller: Caller, closed?: AbortSignal): OpenConnection {
    const controller = new AbortController();
    const end = () => {
      this.connections.delete(connection);
      controller.abort();
    };
    const connection = { caller, signal: controller.signal, end };
    this.connections.add(connection);
    if (closed?.aborted) end();
    closed?.addEventListener("abort", end);
    return connection;
  }

  /** Tells every server that a credential or an account has changed. It resolves once this one has acted on that. */
  changed(): Promise<void> {
    this.parts.bus.announce("access", null);
    return this.rechecked;
  }

  /**
   * Ends each connection whose caller has lost or changed their access. One that cannot be checked, as in an outage, is
   * left for the next time.
   */
  private async recheck(): Promise<void> {
    await Promise.allSettled(
      [...Map.groupBy(this.connections, ({ caller }) => caller.credential).values()].map(async (connections) => {
        const now = connections[0] && (await this.callerOf(connections[0].caller.headers));
        for (const connection of connections) {
          if (now?.member.role === connection.caller.member.role) connection.caller = now;
          else connection.end();
        }
      }),
    );
  }

  private async callerOf(headers: Headers): Promise<Caller | null> {
    const bearer = bearerIn(headers.get("authorization"));
    const identity = await (bearer === null ? this.identifyByCookie(headers) : this.identifyByToken(bearer));
    return identity && { ...identity, person: personOf(identity.member), headers };
  }

  private async identifyByCookie(headers: Headers): Promise<Identity | null> {
    const found = await this.parts.sessions.api.getSession({ headers });
    if (!found) return null;
    const member = Member.parse(found.user);
    return { through: "browser", credential: found.session.id, label: "A browser", scope: "api", member };
  }

  private async identifyByToken(token: string): Promise<Identity | null> {
    const { config, tokens, people } = this.parts;
    if (isOwnerToken(token, config().ownerToken)) return this.asBuiltInOwner("token", "TILLER_TOKEN");
    if (isSameToken(token, this.localToken)) return this.asBuiltInOwner("local", "The command line");
    const bearer = await tokens.bearerOf(token);
    // Read each time, so that a token has its maker's present role on every server.
    const member = bearer && (await people.get(bearer.account));
    return bearer && member && { ...bearer, through: "api token", member };
  }

  private async asBuiltInOwner(credential: string, label: string): Promise<Identity> {
    const { id } = BUILT_IN_OWNER;
    let member = this.builtInOwner.get(id);
    if (!member) {
      member = (await this.parts.people.get(id)) ?? BUILT_IN_OWNER;
      this.builtInOwner.set(id, member);
    }
    return { through: "server", credential, label, scope: "api", member };
  }
}
