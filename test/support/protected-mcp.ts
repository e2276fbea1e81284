import { generateKeyPairSync } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { Provider } from "oidc-provider";
import type { Gate } from "./gate";
import { listen } from "./http";
import { visitProvider } from "./oidc";
import type { Person } from "./team";

const CONSENT = `<!doctype html><title>Authorize</title><form method="post"><button name="choice" value="allow">Allow</button><button name="choice" value="deny">Deny</button></form>`;

export const REGISTERED_CLIENT = { client_id: "registered-by-hand", client_secret: "a-dummy-mcp-client-secret" };

const sendJson = (response: ServerResponse, body: object) =>
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));

/**
 * An MCP server that needs OAuth, and its authorization server, both on loopback. A refresh token works once, and a
 * second use of it ends the whole sign-in. The tool `whoami` gives back the Authorization header of its call.
 */
export class ProtectedMcp {
  /** Every access token and refresh token that was issued. */
  readonly issued: string[] = [];
  /** The grant type of each request for tokens that succeeded. */
  readonly grants: string[] = [];
  /** The tokens that the MCP server refuses, although they are valid. */
  readonly refused = new Set<string>();
  /** The tokens of the calls that ran. */
  readonly ran: string[] = [];
  refusals = 0;
  neededScope = "read";
  tokenSeconds = 3600;
  /** `down` answers every request for tokens with 503. */
  tokenEndpoint: Gate | "down" | undefined;
  /** Replaces parts of what the authorization server says about itself. */
  metadata: object = {};
  private provider: Provider | undefined;
  private readonly issuer = listen((request, response) => this.authorize(request, response));
  private readonly server = listen((request, response) => this.serve(request, response));

  /** The authorization server is another site to a browser, as it is in real use. */
  private async issuerUrl(): Promise<string> {
    return (await this.issuer).url.replace("127.0.0.1", "localhost");
  }

  async url(): Promise<string> {
    return `${(await this.server).url}/mcp`;
  }

  /** `tiller` is where the client that was registered by hand may be sent back to. */
  async open(tiller: string): Promise<this> {
    const key = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" });
    const grant_types = ["authorization_code", "refresh_token"];
    this.provider = new Provider(await this.issuerUrl(), {
      clients: [{ ...REGISTERED_CLIENT, grant_types, redirect_uris: [`${tiller}/settings`] }],
      clientDefaults: { id_token_signed_response_alg: "ES256" },
      jwks: { keys: [key] },
      cookies: { keys: ["a-dummy-cookie-key"] },
      pkce: { required: () => true },
      scopes: ["offline_access", "read", "write"],
      rotateRefreshToken: true,
      features: {
        devInteractions: { enabled: false },
        registration: { enabled: true },
        revocation: { enabled: true, allowedPolicy: () => true },
        resourceIndicators: { getResourceServerInfo: (_, audience) => ({ scope: "read write", audience }) },
      },
      ttl: {
        AccessToken: () => this.tokenSeconds,
        RefreshToken: 86_400,
        Grant: 86_400,
        Interaction: 600,
        Session: 600,
      },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
    });
    this.provider.on("grant.success", ({ oidc }) => this.grants.push(String(oidc.params?.grant_type)));
    this.provider.on("access_token.saved", ({ jti }) => this.issued.push(jti));
    this.provider.on("refresh_token.saved", ({ jti }) => this.issued.push(jti));
    this.provider.use(async (context, next) => {
      await next();
      if (context.path.startsWith("/.well-known/")) Object.assign(context.body as object, this.metadata);
    });
    return this;
  }

  /** Has the MCP server refuse every token so far, as it would once they had expired. */
  refuseTokens(): void {
    for (const token of this.issued) this.refused.add(token);
  }

  /** Ends every sign-in at the authorization server. */
  async revokeAll(): Promise<void> {
    for (const token of this.issued) await (await this.provider?.RefreshToken.find(token))?.destroy();
    this.refuseTokens();
  }

  async isValid(token: string): Promise<boolean> {
    return Boolean((await this.provider?.AccessToken.find(token)) ?? (await this.provider?.RefreshToken.find(token)));
  }

  async close(): Promise<void> {
    for (const server of await Promise.all([this.issuer, this.server])) server.close();
  }

  private async authorize(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { provider, tokenEndpoint } = this;
    if (!provider || (request.url === "/token" && tokenEndpoint === "down")) return response.writeHead(503).end();
    if (request.url === "/token" && typeof tokenEndpoint === "object") await tokenEndpoint.pass();
    if (!request.url?.startsWith("/interaction/")) return provider.callback()(request, response);
    if (request.method === "GET") return response.writeHead(200, { "content-type": "text/html" }).end(CONSENT);
    if ((await text(request)).includes("deny"))
      return provider.interactionFinished(request, response, { error: "access_denied" });
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "someone", clientId: String(params.client_id) });
    grant.addOIDCScope(String(params.scope));
    grant.addResourceScope(String(params.resource), String(params.scope));
    const consent = { grantId: await grant.save() };
    return provider.interactionFinished(request, response, { login: { accountId: "someone" }, consent });
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const resource = await this.url();
    if (request.url === "/about")
      return sendJson(response, {
        resource,
        authorization_servers: [await this.issuerUrl()],
        scopes_supported: ["read"],
      });
    const header = request.headers.authorization ?? "";
    const token = header.replace("Bearer ", "");
    const found = token && !this.refused.has(token) ? await this.provider?.AccessToken.find(token) : undefined;
    const refuse = (status: number, more = "") => {
      if (request.method === "POST") this.refusals += 1;
      const challenge = `Bearer resource_metadata="${new URL("/about", resource).href}"${more}`;
      return response.writeHead(status, { "www-authenticate": challenge }).end();
    };
    if (found?.aud !== resource) return refuse(401);
    if (!found.scopes.has(this.neededScope))
      return refuse(403, `, error="insufficient_scope", scope="${this.neededScope}"`);
    if (request.method !== "POST") return response.writeHead(405).end();

    const server = new McpServer({ name: "protected", version: "1" }, { instructions: `Opened with ${header}` });
    server.registerTool("whoami", { description: `Listed with ${header}` }, () => {
      this.ran.push(token);
      return { content: [{ type: "text", text: header }] };
    });
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    return transport.handleRequest(request, response);
  }
}

/** Begins a sign-in as this person, and gives the query that the authorization server sends them back with. */
export async function answerFor(person: Person, server: string, choice = "allow"): Promise<Record<string, string>> {
  const { url } = await person.ok<{ url: string }>("POST", `/mcp-servers/${server}/sign-in`);
  return Object.fromEntries(new URL(await visitProvider(url, `choice=${choice}`)).searchParams);
}
