import type { OAuthServerInfo } from "@modelcontextprotocol/sdk/client/auth.js";
import type { OAuthClientInformationMixed, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import { getStreamAsArrayBuffer } from "get-stream";
import { fetchThrough, type ProxySettings } from "@/server/config/proxy";
import type { McpServerSpec } from "@/server/config/schema";
import type { AuthorizationAnswer } from "@/server/core/mcp-sign-ins";
import { errorText } from "@/server/core/refusal";
import { headline } from "@/server/core/text";

// The SDK's transports can run OAuth by themselves, but then each connection renews the tokens on its own, and any 401
// starts a new sign-in. So Tiller calls the SDK's steps one at a time.
const sdk = () => import("@modelcontextprotocol/sdk/client/auth.js");

/** It must stay below the time that the vault's lock lasts. */
const REQUEST_TIMEOUT_MS = 15_000;
const REPLY_BYTES = 1024 * 1024;

/** An MCP server that can take a sign-in. */
export type RemoteServer = Pick<McpServerSpec, "oauth" | "headers"> & {
  name: string;
  url: string;
  proxy: ProxySettings;
};

/** What an MCP server asked for when it refused a request. */
export type Challenge = { scope?: string; resourceMetadataUrl?: string; error?: string };

/** Who issues an MCP server's tokens, and to which client. It is fixed when a sign-in begins. */
export type Issuer = {
  url: string;
  metadata: OAuthServerInfo["authorizationServerMetadata"];
  client: OAuthClientInformationMixed;
  resource: string | undefined;
};

/** All that is needed to turn the browser's answer into tokens. */
export type Authorization = { issuer: Issuer; codeVerifier: string; redirectUri: string };

export async function challengeIn(response: Response): Promise<Challenge> {
  const { resourceMetadataUrl, ...rest } = (await sdk()).extractWWWAuthenticateParams(response);
  return { ...rest, resourceMetadataUrl: resourceMetadataUrl?.href };
}

/** Whether the authorization server has refused for good, as opposed to being down or busy. */
export const isFinalRefusal = (error: unknown): boolean =>
  /^(invalid_(grant|client|request|scope|target|token)|unauthorized_client|unsupported_grant_type|access_denied)$/.test(
    (error as { errorCode?: string }).errorCode ?? "",
  );

/** Why a step of OAuth failed, on one line. */
export function explainOAuth(error: unknown): string {
  const { errorCode, cause, name } = error as Error & { errorCode?: string };
  if (name === "TimeoutError") return "it did not answer in time";
  if (name === "ZodError" || name === "SyntaxError") return "its answer is not what OAuth prescribes";
  return headline([errorCode, errorText(error), cause && errorText(cause)].filter(Boolean).join(": "), 300);
}

/** Speaks OAuth on behalf of one MCP server. It stores nothing. */
export class OAuthClient {
  constructor(private readonly server: RemoteServer) {}

  /** Finds the authorization server, registers with it if need be, and gives the address for the browser. */
  async authorize(redirectUri: string, state: string, earlier: Challenge | null) {
    const { discoverOAuthServerInfo, startAuthorization } = await sdk();
    const challenge = await this.probe();
    const named = challenge?.resourceMetadataUrl ?? earlier?.resourceMetadataUrl;
    const resourceMetadataUrl = named ? this.checked(named) : undefined;
    const found = await discoverOAuthServerInfo(this.server.url, { resourceMetadataUrl, fetchFn: this.fetch });
    const { authorizationServerUrl: url, authorizationServerMetadata: metadata } = found;
    if (!metadata && found.resourceMetadata?.authorization_servers?.length)
      throw new Error(`its authorization server, ${this.checked(url).origin}, is down or does not describe itself`);
    if (!metadata && !challenge && !earlier) throw new Error("it neither asks for a sign-in nor offers one");
    for (const address of metadata ? [metadata.authorization_endpoint, metadata.token_endpoint] : [url])
      this.checked(address);

    const resource = await this.resourceIn(found);
    const scope = this.server.oauth?.scopes?.join(" ") ?? scopeFor(found, challenge, earlier);
    const client = this.configuredClient() ?? (await this.register(found, redirectUri, scope));
    const request = { metadata, clientInformation: client, redirectUrl: redirectUri, scope, state, resource };
    const { authorizationUrl, codeVerifier } = await startAuthorization(url, request);
    const authorization: Authorization = { issuer: { url, metadata, client, resource }, codeVerifier, redirectUri };
    return { url: authorizationUrl.href, authorization };
  }

  async exchange({ issuer, ...proof }: Authorization, answer: AuthorizationAnswer): Promise<OAuthTokens> {
    if (!comesFrom(issuer, answer.iss))
      throw new Error("the answer is not from the authorization server that the sign-in began at");
    if (answer.error === "access_denied") throw new Error("access was denied there");
    if (answer.error || !answer.code)
      throw new Error([answer.error ?? "the answer has no code", answer.error_description].filter(Boolean).join(": "));
    const request = { ...this.tokenRequest(issuer), ...proof, authorizationCode: answer.code };
    return (await sdk()).exchangeAuthorization(issuer.url, request);
  }

  async refresh(issuer: Issuer, refreshToken: string): Promise<OAuthTokens> {
    return (await sdk()).refreshAuthorization(issuer.url, { ...this.tokenRequest(issuer), refreshToken });
  }

  /** Asks the authorization server to cancel a token, if it offers that. The SDK has no function for it. */
  async revoke(issuer: Issuer, token: string): Promise<void> {
    const { metadata, clientInformation: client } = this.tokenRequest(issuer);
    if (!metadata || !("revocation_endpoint" in metadata) || typeof metadata.revocation_endpoint !== "string") return;
    const method = (await sdk()).selectClientAuthMethod(client, metadata.token_endpoint_auth_methods_supported ?? []);
    const { client_id, client_secret = "" } = client;
    const body = new URLSearchParams({ token, client_id });
    if (method === "client_secret_post") body.set("client_secret", client_secret);
    const headers: Record<string, string> =
      method === "client_secret_basic" ? { authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` } : {};
    await this.fetch(metadata.revocation_endpoint, { method: "POST", headers, body, redirect: "manual" });
  }

  /** The MCP server's answer to a request that has no token. Null if it does not ask for one. */
  private async probe(): Promise<Challenge | null> {
    const headers = new Headers(this.server.headers);
    headers.set("content-type", "application/json");
    headers.set("accept", "application/json, text/event-stream");
    const { fetchWithinOrigin } = await import("@modelcontextprotocol/sdk/shared/transport.js");
    const response = await fetchWithinOrigin(fetchThrough(this.server.proxy))(this.server.url, {
      method: "POST",
      headers: Object.fromEntries(headers),
      body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    await response.body?.cancel();
    return response.status === 401 ? challengeIn(response) : null;
  }

  /** What the tokens are to be for. An MCP server may not ask for tokens that are meant for another. */
  private async resourceIn({ resourceMetadata }: OAuthServerInfo): Promise<string | undefined> {
    if (!resourceMetadata) return undefined;
    const { checkResourceAllowed } = await import("@modelcontextprotocol/sdk/shared/auth-utils.js");
    const { resource } = resourceMetadata;
    if (checkResourceAllowed({ requestedResource: this.server.url, configuredResource: resource })) return resource;
    throw new Error(`it asks for tokens that are meant for ${resource}, which is not its url`);
  }

  private configuredClient(): OAuthClientInformationMixed | undefined {
    const { client_id, client_secret } = this.server.oauth ?? {};
    return client_id ? { client_id, client_secret: client_secret || undefined } : undefined;
  }

  private async register(found: OAuthServerInfo, redirectUri: string, scope: string | undefined) {
    const { authorizationServerUrl, authorizationServerMetadata: metadata } = found;
    if (metadata && !metadata.registration_endpoint)
      throw new Error(
        `it does not let Tiller register itself. Register an app there with the redirect address ${redirectUri}, and set oauth.client_id in tiller.yaml`,
      );
    const methods = metadata?.token_endpoint_auth_methods_supported ?? ["none"];
    const clientMetadata = {
      client_name: "Tiller",
      redirect_uris: [redirectUri],
      grant_types: ["authorization_code", "refresh_token"].filter(
        (type) => metadata?.grant_types_supported?.includes(type) ?? true,
      ),
      response_types: ["code"],
      token_endpoint_auth_method: ["none", "client_secret_basic", "client_secret_post"].find((method) =>
        methods.includes(method),
      ),
    };
    const request = { metadata, clientMetadata, scope: scope || undefined, fetchFn: this.fetch };
    return (await sdk()).registerClient(authorizationServerUrl, request);
  }

  private tokenRequest({ metadata, client, resource }: Issuer) {
    // The configuration has the newest secret of a client that it names.
    const configured = this.configuredClient();
    const clientInformation = configured?.client_id === client.client_id ? configured : client;
    // One time limit covers the redirects too, since a renewal holds a lock.
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const fetchFn = (address: string | URL, init?: RequestInit) => this.fetch(address, { ...init, signal });
    return { metadata, clientInformation, resource, fetchFn };
  }

  /** Every address of a sign-in comes from a remote server, so none may be less safe than the configured one. */
  private checked(address: string | URL): URL {
    const url = URL.parse(String(address));
    const schemes = new URL(this.server.url).protocol === "https:" ? ["https"] : ["http", "https"];
    if (url && schemes.includes(url.protocol.slice(0, -1))) return url;
    throw new Error(`it names ${headline(String(address), 100)}, which is not an ${schemes.join(" or ")} address`);
  }

  private readonly fetch = async (address: string | URL, init?: RequestInit): Promise<Response> => {
    const signal = init?.signal ?? AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const { body, status, headers } = await fetchThrough(this.server.proxy)(this.checked(address), { ...init, signal });
    const bytes = body && (await getStreamAsArrayBuffer(body, { maxBuffer: REPLY_BYTES }));
    return new Response(bytes, { status, headers: [...headers] });
  };
}

/** The scopes that the MCP server asks for, or else all that it lists, with those that a refused call has lacked. */
function scopeFor(found: OAuthServerInfo, challenge: Challenge | null, earlier: Challenge | null): string | undefined {
  const usual = challenge?.scope?.split(" ") ?? found.resourceMetadata?.scopes_supported ?? [];
  const scopes = new Set([...usual, ...(earlier?.scope?.split(" ") ?? [])].filter(Boolean));
  if (scopes.size === 0) return undefined;
  // An OpenID provider gives a refresh token only for this scope.
  if (found.authorizationServerMetadata?.scopes_supported?.includes("offline_access")) scopes.add("offline_access");
  return [...scopes].join(" ");
}

/** The check of RFC 9207, which keeps one authorization server's code from being sent to another. */
function comesFrom({ url, metadata }: Issuer, iss: string | undefined): boolean {
  const promised: Record<string, unknown> = metadata ?? {};
  if (iss === undefined) return promised.authorization_response_iss_parameter_supported !== true;
  return iss === (metadata?.issuer ?? iss) && URL.parse(iss)?.origin === new URL(url).origin;
}
