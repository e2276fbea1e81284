import type { OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import type { IssuedSecrets } from "@/server/config/mask";
import type { Vault } from "@/server/core/vault";
import { isFinalRefusal, OAuthClient, type Challenge, type Issuer, type RemoteServer } from "./client";

/** How long it is remembered that an MCP server has asked for a sign-in, or for more scopes. */
const CHALLENGE_SECONDS = 7 * 24 * 3600;

/** A token is renewed this long before it expires, or halfway through its life if that is later. */
const RENEW_EARLY_MS = 60_000;

/** The tokens of one sign-in. Times are in milliseconds since 1970. */
export type Grant = {
  /** The same through every renewal. */
  id: string;
  /** The MCP server's url at the sign-in. The tokens go to no other. */
  url: string;
  issuer: Issuer;
  /** The name of the person who signed in. */
  by: string;
  accessToken: string;
  refreshToken?: string;
  renewAt?: number;
  expiresAt?: number;
  /** The MCP server refused its latest token. */
  refused?: boolean;
};

export function tokensIn({ access_token, refresh_token, expires_in }: OAuthTokens) {
  const lifeMs = (expires_in ?? 0) * 1000;
  const expiresAt = lifeMs > 0 ? Date.now() + lifeMs : undefined;
  const renewAt = expiresAt && expiresAt - Math.min(RENEW_EARLY_MS, lifeMs / 2);
  return { accessToken: access_token, refreshToken: refresh_token, renewAt, expiresAt };
}

export const isPast = (time = Infinity): boolean => time <= Date.now();

/** Keeps each MCP server's tokens in the vault, and renews them. Every token that passes through here gets masked. */
export class Grants {
  /** The renewals under way in this process, by the token that each replaces. */
  private readonly renewals = new Map<string, Promise<Grant | null>>();

  constructor(
    private readonly vault: Vault,
    private readonly secrets: IssuedSecrets,
  ) {}

  /** It is read for every request, so that a sign-in or a sign-out takes effect on all servers at once. */
  async of({ name, url }: RemoteServer): Promise<Grant | null> {
    const grant = await this.vault.get<Grant>(`mcp-grant:${name}`);
    if (grant) this.mask(name, grant);
    return grant?.url === url ? grant : null;
  }

  /** Stores a new sign-in in place of any other. */
  async save({ name }: RemoteServer, grant: Grant): Promise<void> {
    await this.vault.withLock(`mcp-grant:${name}`, () => this.store(name, grant));
    await this.vault.take(`mcp-challenge:${name}`);
  }

  remove({ name }: RemoteServer): Promise<Grant | null> {
    return this.vault.withLock(`mcp-grant:${name}`, () => this.vault.take<Grant>(`mcp-grant:${name}`));
  }

  /**
   * Gives the grant that follows a stale one, or the same token if it cannot be renewed. A refresh token may work only
   * once, so all callers on all servers share one renewal. It throws if the authorization server is down.
   */
  renew(server: RemoteServer, stale: Grant): Promise<Grant | null> {
    const renewal =
      this.renewals.get(stale.accessToken) ??
      this.change(server, stale, (grant) => refreshed(server, grant)).finally(() =>
        this.renewals.delete(stale.accessToken),
      );
    this.renewals.set(stale.accessToken, renewal);
    return renewal;
  }

  async noteRefused(server: RemoteServer, used: Grant, refused: boolean): Promise<void> {
    if (Boolean(used.refused) !== refused) await this.change(server, used, async (grant) => ({ ...grant, refused }));
  }

  async challengeOf({ name, url }: RemoteServer): Promise<Challenge | null> {
    const stored = await this.vault.get<Challenge & { url: string }>(`mcp-challenge:${name}`);
    return stored?.url === url ? stored : null;
  }

  /** Remembers what a server asked for. The scopes add up, so that the next sign-in asks for all of them. */
  async noteChallenge(server: RemoteServer, challenge: Challenge): Promise<void> {
    const earlier = await this.challengeOf(server);
    const scope = [...new Set(`${earlier?.scope ?? ""} ${challenge.scope ?? ""}`.match(/\S+/g))].join(" ");
    const resourceMetadataUrl = challenge.resourceMetadataUrl ?? earlier?.resourceMetadataUrl;
    await this.vault.set(
      `mcp-challenge:${server.name}`,
      { ...challenge, resourceMetadataUrl, scope, url: server.url },
      CHALLENGE_SECONDS,
    );
  }

  /** Changes a grant, unless someone has renewed, replaced or removed it since `known` was read. */
  private change(server: RemoteServer, known: Grant, change: (grant: Grant) => Promise<Grant>): Promise<Grant | null> {
    return this.vault.withLock(`mcp-grant:${server.name}`, async () => {
      const grant = await this.of(server);
      if (grant?.accessToken !== known.accessToken) return grant;
      return this.store(server.name, await change(grant));
    });
  }

  private async store(name: string, grant: Grant): Promise<Grant> {
    this.mask(name, grant);
    await this.vault.set(`mcp-grant:${name}`, grant);
    return grant;
  }

  private mask(name: string, { accessToken, refreshToken, issuer }: Grant): void {
    this.secrets.add(name, [accessToken, refreshToken, issuer.client.client_secret]);
  }
}

async function refreshed(server: RemoteServer, grant: Grant): Promise<Grant> {
  if (!grant.refreshToken) return grant;
  try {
    return { ...grant, ...tokensIn(await new OAuthClient(server).refresh(grant.issuer, grant.refreshToken)) };
  } catch (error) {
    if (isFinalRefusal(error)) return { ...grant, refreshToken: undefined };
    throw error;
  }
}
