import { getOAuthState, isAPIError } from "better-auth/api";
import { betterAuth } from "better-auth/minimal";
import { genericOAuth } from "better-auth/plugins/generic-oauth";
import type { Config } from "@/server/config/load";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { personOf, type OidcStart } from "@/server/core/team";
import { METHODS, sharedOptions, type AuthStores } from "./sessions";

const provider = METHODS.oidc;

export const OIDC_CALLBACK = `/auth/callback/${provider}`;

function createClient(stores: AuthStores, { issuer, clientId, clientSecret, origin }: NonNullable<Config["oidc"]>) {
  const shared = sharedOptions(stores);
  async function noteLink({ userId }: { userId: string }): Promise<void> {
    const member = (await getOAuthState())?.link && (await stores.people.get(userId));
    if (member) await stores.audit.add(personOf(member), "oidc.linked", issuer);
  }
  return betterAuth({
    ...shared,
    baseURL: origin,
    onAPIError: { errorURL: "/login" },
    databaseHooks: {
      ...shared.databaseHooks,
      account: { create: { ...shared.databaseHooks.account.create, after: noteLink } },
    },
    account: {
      storeStateStrategy: "cookie",
      updateAccountOnSignIn: false,
      // An email address never leads to an account, verified or not. Only someone who is signed in can link theirs.
      accountLinking: { disableImplicitLinking: true, allowDifferentEmails: true, trustedProviders: [provider] },
    },
    plugins: [
      genericOAuth({
        config: [
          {
            providerId: provider,
            discoveryUrl: `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`,
            clientId,
            clientSecret,
            authentication: "basic",
            scopes: ["openid", "email", "profile"],
            requireIdTokenVerification: true,
            // A subject is unique only to its issuer, which the configuration may change.
            accountSubject: ({ profile }) => (profile.sub ? `${issuer} ${profile.sub}` : ""),
          },
        ],
      }),
    ],
  });
}

type Client = ReturnType<typeof createClient>;

/** Where the browser goes next, and the cookie that it must come back with. */
type Started = Promise<Result<{ url: string; headers: Headers }>>;

const notSetUp = refuse("not_found", "Single sign-on is not set up. Add oidc to tiller.yaml.");

/**
 * Single sign-on. It has its own instance of better-auth, so that an identity provider that is down blocks no other way
 * to sign in.
 */
export class Oidc {
  private cached: { settings: string; client: Client } | undefined;

  constructor(
    private readonly stores: AuthStores,
    private readonly config: () => Config,
  ) {}

  signIn({ invitation, next }: OidcStart): Started {
    const body = { provider, callbackURL: next, errorCallbackURL: "/login", additionalData: { invitation } };
    return this.start(({ api }) => api.signInSocial({ body, returnHeaders: true }));
  }

  link(headers: Headers): Started {
    const body = { provider, callbackURL: "/account", errorCallbackURL: "/account" };
    return this.start(({ api }) => api.linkSocialAccount({ body, headers, returnHeaders: true }));
  }

  /** A redirect, to the page that was asked for or to one that says what went wrong. */
  async finish(request: Request): Promise<Result<Headers>> {
    const client = this.client();
    return client ? accept((await client.handler(request)).headers) : notSetUp;
  }

  private async start(ask: (client: Client) => Promise<{ headers: Headers; response: { url?: string } }>): Started {
    const client = this.client();
    if (!client) return notSetUp;
    try {
      const { headers, response } = await ask(client);
      return accept({ url: response.url ?? "", headers });
    } catch (error) {
      if (!isAPIError(error)) throw error;
      return refuse("unavailable", "The identity provider could not be reached, or is not set up as tiller.yaml says.");
    }
  }

  private client(): Client | null {
    const { oidc } = this.config();
    if (!oidc) return null;
    const settings = JSON.stringify(oidc);
    if (this.cached?.settings !== settings) this.cached = { settings, client: createClient(this.stores, oidc) };
    return this.cached.client;
  }
}
