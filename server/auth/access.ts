import { isIP } from "node:net";
import { LRUCache } from "lru-cache";
import { RateLimiterMemory } from "rate-limiter-flexible";
import type { Config } from "@/server/config/load";
import type { TokenScope } from "@/server/core/inputs";
import { LIMITS } from "@/server/core/limits";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import { BUILT_IN_OWNER, Member, personOf } from "@/server/core/team";
import type { Author } from "@/server/core/vocabulary";
import type { Bus } from "@/server/live/bus";
import type { People } from "@/server/store/people";
import { bearerIn, isSameToken, newToken } from "./secrets";
import type { BetterAuth } from "./sessions";
import type { Bearer, Tokens } from "./tokens";

/** `server` is a token that whoever runs the server has: `TILLER_TOKEN`, or the command line's. */
type Identity = Omit<Bearer, "account"> & { through: "browser" | "server" | "api token"; member: Member };

export type Caller = Identity & { person: Author; headers: Headers };

/** A caller who stays connected. The signal aborts once their credential has ended, or their role has changed. */
export type OpenConnection = { caller: Caller; signal: AbortSignal; end: () => void };

/** Another server's announcement may be lost, so this is the longest that a change takes to reach a stay. */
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
  /** Only its name can change, which is not worth a query at every request. */
  private readonly builtInOwner = new LRUCache<string, Member>({ max: 1, ttl: RECHECK_MS });
  private rechecked = Promise.resolve();

  constructor(private readonly parts: Parts) {
    parts.bus.on("access", () => {
      this.builtInOwner.clear();
      this.rechecked = this.recheck();
    });
    setInterval(() => void this.recheck(), RECHECK_MS).unref();
  }

  /** A page on another site can reach this server only under a name of its own, which this refuses. */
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
    const host = headers.get("host");
    const { publicUrl } = this.parts.config();
    const own = host === publicUrl?.host ? [] : [`http://${host}`];
    if (origin === null ? !required : [...own, publicUrl?.origin].includes(origin)) return undefined;
    return refuse("forbidden", "The request's Origin is not this server.");
  }

  /** Behind TLS every cookie is secure, but for a page that has come straight to this server. */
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
    if ((await this.requests.penalty(known.credential)).consumedPoints > LIMITS.requestsPerSecond) {
      return refuse("limit_reached", `One credential may make ${LIMITS.requestsPerSecond} requests a second.`);
    }
    return accept(known);
  }

  /** It lasts until it is ended, or `gone` aborts. */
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

  /** A stay that cannot be checked, as in an outage, is left for the next time. */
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
    if (isSameToken(token, config().ownerToken)) return this.asBuiltInOwner("token", "TILLER_TOKEN");
    if (isSameToken(token, this.localToken)) return this.asBuiltInOwner("local", "The command line");
    const bearer = await tokens.bearerOf(token);
    // Read each time, so that a token has its maker's present role on every server.
    const member = bearer && (await people.get(bearer.account));
    return bearer && member && { ...bearer, through: "api token", member };
  }

  private async asBuiltInOwner(credential: string, label: string): Promise<Identity> {
    const { id } = BUILT_IN_OWNER;
    let member = this.builtInOwner.get(id);
    if (!member) this.builtInOwner.set(id, (member = (await this.parts.people.get(id)) ?? BUILT_IN_OWNER));
    return { through: "server", credential, label, scope: "api", member };
  }
}
