import { generateKeyPairSync } from "node:crypto";
import { text } from "node:stream/consumers";
import { Provider } from "oidc-provider";
import { listen } from "./http";

type Claims = { email?: string; email_verified?: boolean; name?: string };

const CLIENT = { client_id: "tiller", client_secret: "a-dummy-client-secret" };

const FORM = `<!doctype html><title>Provider</title><form method="post"><input name="subject" aria-label="Subject"><button>Continue</button></form>`;

/** A real OpenID provider on loopback. Its sign-in page takes the subject of any identity that it has been given. */
export class IdentityProvider {
  readonly identities = new Map<string, Claims>();
  private provider: Provider | undefined;
  private readonly server = listen(async (request, response) => {
    const { provider } = this;
    if (!provider) return response.writeHead(503).end();
    if (!request.url?.startsWith("/interaction/")) return provider.callback()(request, response);
    if (request.method === "GET") return response.writeHead(200, { "content-type": "text/html" }).end(FORM);
    const accountId = new URLSearchParams(await text(request)).get("subject") ?? "";
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope("openid email profile");
    return provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });

  /** For `tiller.yaml`. Until it is opened, the provider is away. */
  async settings() {
    return { ...CLIENT, issuer: (await this.server).url, name: "Example ID" };
  }

  async open(publicUrl: string): Promise<void> {
    const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
    this.provider = new Provider((await this.server).url, {
      clients: [{ ...CLIENT, redirect_uris: [`${publicUrl}/api/auth/callback/oidc`] }],
      jwks: { keys: [key] },
      cookies: { keys: ["a-dummy-cookie-key"] },
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      claims: { email: ["email", "email_verified"], profile: ["name"] },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...this.identities.get(sub) }) }),
    });
  }

  /** Signs in there as a browser would, and gives the address that it is sent back to. */
  visit(url: string, subject: string): Promise<string> {
    return visitProvider(url, `subject=${subject}`);
  }

  async close(): Promise<void> {
    (await this.server).close();
  }
}

/** Follows a provider's redirects, posts `body` to its form, and gives the address that leaves the provider. */
export async function visitProvider(url: string, body: string): Promise<string> {
  const cookies = new Map<string, string>();
  const { origin } = new URL(url);
  let next = new URL(url);
  while (next.origin === origin) {
    const form = next.pathname.startsWith("/interaction/") && { method: "POST", body };
    const response = await fetch(next, {
      ...form,
      headers: { cookie: [...cookies.values()].join("; ") },
      redirect: "manual",
    });
    for (const [cookie = ""] of response.headers.getSetCookie().map((each) => each.split(";")))
      cookies.set(cookie.split("=")[0] ?? "", cookie);
    const location = response.headers.get("location");
    if (!location) throw new Error(`The provider answered ${response.status}: ${await response.text()}`);
    next = new URL(location, origin);
  }
  return next.href;
}
