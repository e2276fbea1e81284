import { hash } from "node:crypto";
import { apiKey } from "@better-auth/api-key";
import type { BetterAuthOptions, BetterAuthPlugin } from "better-auth";
import { APIError, createAuthEndpoint, getOAuthState } from "better-auth/api";
import { setSessionCookie } from "better-auth/cookies";
import { betterAuth } from "better-auth/minimal";
import { z } from "zod";
import { nameFrom, PASSWORD_LENGTH, personOf } from "@/server/core/team";
import type { Audit } from "@/server/store/audit";
import type { AuthTables } from "@/server/store/auth-tables";
import type { People } from "@/server/store/people";
import { linkDigest } from "./secrets";

const SESSION_SECONDS = 90 * 24 * 3600;

export const TOKEN_PREFIX = "tiller_";

/** How many random letters follow a token's prefix. */
export const TOKEN_LETTERS = 64;

/** better-auth's names for the ways to sign in. */
export const METHODS = { password: "credential", oidc: "oidc" };

export type AuthStores = { tables: AuthTables; secret: string; people: People; audit: Pick<Audit, "add"> };

/** Starts a session for an account. The caller has checked the right to it. */
const signInAs = {
  id: "sign-in-as",
  endpoints: {
    signInAs: createAuthEndpoint(
      "/sign-in/as",
      { method: "POST", body: z.object({ id: z.string() }) },
      async (request) => {
        const { internalAdapter } = request.context;
        const user = await internalAdapter.findUserById(request.body.id);
        if (!user) throw new APIError("UNAUTHORIZED");
        await setSessionCookie(request, { session: await internalAdapter.createSession(user.id), user });
        return request.json({});
      },
    ),
  },
} satisfies BetterAuthPlugin;

const Invited = z.object({ invitation: z.string() });

/** What every instance of better-auth here shares. It is used as a library, and only OIDC's callback is served. */
export function sharedOptions({ tables, secret, people, audit }: AuthStores) {
  return {
    database: tables,
    secret,
    baseURL: "http://localhost",
    telemetry: { enabled: false },
    session: { expiresIn: SESSION_SECONDS, disableSessionRefresh: true },
    user: { additionalFields: { role: { type: "string", input: false, defaultValue: "viewer" } } },
    // Browsers share cookies between ports, so each installation names its own. `Access` says which are secure.
    advanced: {
      cookiePrefix: `tiller-${hash("sha256", secret).slice(0, 8)}`,
      useSecureCookies: false,
      ipAddress: { disableIpTracking: true },
    },
    // Tiller has its own limits, and a wrong password is no fault of the server's.
    rateLimit: { enabled: false },
    logger: { disabled: true },
    databaseHooks: {
      user: {
        create: {
          // Every new account comes through here, by a password or by OIDC, and uses up an invitation.
          async before(user, request) {
            const token = (Invited.safeParse(request?.body).data ?? Invited.safeParse(await getOAuthState()).data)
              ?.invitation;
            const link = token ? await people.link({ digest: linkDigest(token) }) : null;
            if (!link?.role || !(await people.takeLink(link.id)))
              throw new APIError("UNAUTHORIZED", { code: "not_invited", message: "Not invited" });
            const name = nameFrom(user.name, user.email.split("@")[0] ?? "");
            return { data: { ...user, name, image: null, role: link.role } };
          },
          after: (user) =>
            audit.add(personOf(user), "person.joined", `${user.email}, as ${String(user.role)}`, user.email),
        },
      },
      account: {
        // Tiller needs to know only who someone is, so it keeps none of the provider's tokens.
        create: {
          before: async (account) => ({ data: { ...account, accessToken: null, refreshToken: null, idToken: null } }),
        },
      },
    },
  } satisfies BetterAuthOptions;
}

export function createBetterAuth(stores: AuthStores) {
  return betterAuth({
    ...sharedOptions(stores),
    emailAndPassword: { enabled: true, minPasswordLength: PASSWORD_LENGTH.min, maxPasswordLength: PASSWORD_LENGTH.max },
    plugins: [
      signInAs,
      apiKey({
        defaultPrefix: TOKEN_PREFIX,
        defaultKeyLength: TOKEN_LETTERS,
        rateLimit: { enabled: false },
        startingCharactersConfig: { charactersLength: 17 },
      }),
    ],
  });
}

export type BetterAuth = ReturnType<typeof createBetterAuth>;
