import { hash, randomBytes, randomUUID } from "node:crypto";
import { maskSecrets } from "@/server/config/mask";
import { takesSignIn } from "@/server/config/schema";
import type { Settings } from "@/server/config/settings";
import { MCP_RETURN_PATH, type McpSignIn, type McpSignInsPort } from "@/server/core/mcp-sign-ins";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import type { Vault } from "@/server/core/vault";
import { explainOAuth, OAuthClient, type Authorization, type RemoteServer } from "./client";
import { Grants, isPast, tokensIn } from "./grants";
import { signedFetch } from "./signed-fetch";

/** How long a person has to sign in at the authorization server. */
const PENDING_SECONDS = 600;

/** A sign-in whose browser has yet to come back. */
type Pending = { name: string; url: string; authorization: Authorization };

/** The account is part of the key, so that nobody else can finish the sign-in, or use it up. */
const pendingKey = (account: string, state: string): string =>
  `mcp-pending:${hash("sha256", JSON.stringify([account, state]))}`;

/** Signs in to MCP servers with OAuth. One sign-in serves every task. */
export class McpSignIns implements McpSignInsPort {
  private readonly grants: Grants;

  constructor(
    private readonly settings: Settings,
    private readonly vault: Vault,
  ) {
    this.grants = new Grants(vault, settings.issuedSecrets);
  }

  /** The `fetch` for a new connection to a server. */
  fetchFor(server: RemoteServer): typeof fetch {
    return signedFetch(server, this.grants);
  }

  /** It reads every token, and so has each of them masked from then on. */
  list(): Promise<McpSignIn[]> {
    return Promise.all(this.servers().map((server) => this.describe(server)));
  }

  readonly begin: McpSignInsPort["begin"] = async (name, account, origin) => {
    const found = this.find(name);
    if (found.error) return found;
    const server = found.value;
    const state = randomBytes(32).toString("base64url");
    const challenge = await this.grants.challengeOf(server);
    const begun = await this.attempt(
      name,
      new OAuthClient(server).authorize(origin + MCP_RETURN_PATH, state, challenge),
    );
    if (begun.error) return begun;
    const pending: Pending = { name, url: server.url, authorization: begun.value.authorization };
    await this.vault.set(pendingKey(account.id, state), pending, PENDING_SECONDS);
    return accept({ url: begun.value.url });
  };

  readonly finish: McpSignInsPort["finish"] = async (answer, account) => {
    const pending = await this.vault.take<Pending>(pendingKey(account.id, answer.state));
    if (!pending)
      return refuse("not_found", "That sign-in has expired, was already used, or is not yours. Choose Sign in again.");
    const { name, url, authorization } = pending;
    const server = this.servers().find((each) => each.name === name && each.url === url);
    if (!server) return refuse("conflict", `The MCP server "${name}" was changed or removed during the sign-in.`);
    const tokens = await this.attempt(name, new OAuthClient(server).exchange(authorization, answer));
    if (tokens.error) return tokens;
    const { issuer } = authorization;
    await this.grants.save(server, { id: randomUUID(), url, issuer, by: account.name, ...tokensIn(tokens.value) });
    return accept({ server: name });
  };

  readonly signOut: McpSignInsPort["signOut"] = async (name) => {
    const found = this.find(name);
    if (found.error) return found;
    const server = found.value;
    const grant = await this.grants.remove(server);
    if (!grant) return accept({ wasSignedIn: false });
    // Settings offers Sign in only for a server that is known to want one.
    await this.grants.noteChallenge(server, {});
    // Tiller has forgotten the tokens, whether or not the authorization server cancels them.
    await new OAuthClient(server).revoke(grant.issuer, grant.refreshToken ?? grant.accessToken).catch(() => {});
    return accept({ wasSignedIn: true });
  };

  private async describe(server: RemoteServer): Promise<McpSignIn> {
    const grant = await this.grants.of(server);
    if (grant) {
      const hasLapsed = grant.refused || (!grant.refreshToken && isPast(grant.expiresAt));
      return { server: server.name, state: hasLapsed ? "lapsed" : "signed_in", by: grant.by };
    }
    const isNeeded = server.oauth || (await this.grants.challengeOf(server));
    return { server: server.name, state: isNeeded ? "needed" : "signed_out", by: null };
  }

  private servers(): RemoteServer[] {
    const { mcpServers, proxy } = this.settings.current();
    return Object.entries(mcpServers).flatMap(([name, spec]) =>
      spec.url && takesSignIn(spec) ? { ...spec, name, url: spec.url, proxy } : [],
    );
  }

  private find(name: string): Result<RemoteServer> {
    const server = this.servers().find((each) => each.name === name);
    if (server) return accept(server);
    return Object.hasOwn(this.settings.config.mcpServers, name)
      ? refuse(
          "invalid_input",
          `The MCP server "${name}" takes no sign-in: it has a command or an Authorization header.`,
        )
      : refuse("not_found", `There is no MCP server "${name}".`);
  }

  private attempt<T>(name: string, step: Promise<T>): Promise<Result<T>> {
    return step.then(accept, (error: unknown): Refusal => {
      const reason = maskSecrets(this.settings.config, explainOAuth(error)).replace(/\.$/, "");
      return refuse("unavailable", `Could not sign in to "${name}": ${reason}.`);
    });
  }
}
