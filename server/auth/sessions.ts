import { hash } from "node:crypto";
import { apiKey } from "@better-auth/api-key";
import type { AuthContext, BetterAuthPlugin } from "better-auth";
import { createAuthEndpoint } from "better-auth/api";
import { setSessionCookie } from "better-auth/cookies";
import { betterAuth } from "better-auth/minimal";
import type { AuthTables } from "@/server/store/auth-tables";

export const OWNER = { name: "Owner", email: "owner@tiller.invalid" };

const SESSION_SECONDS = 90 * 24 * 3600;

export const TOKEN_PREFIX = "tiller_";

export async function ownerOf(users: AuthContext["internalAdapter"]) {
  return (await users.findUserByEmail(OWNER.email))?.user ?? users.createUser({ ...OWNER }, { method: "token" });
}

/** Starts a session for the one owner. The caller has checked the right to it. */
const ownerSignIn = {
  id: "owner-sign-in",
  endpoints: {
    signInOwner: createAuthEndpoint("/sign-in/owner", { method: "POST" }, async (request) => {
      const { internalAdapter } = request.context;
      const user = await ownerOf(internalAdapter);
      await setSessionCookie(request, { session: await internalAdapter.createSession(user.id), user });
      return request.json({});
    }),
  },
} satisfies BetterAuthPlugin;

/** better-auth, used as a library: none of its own routes is served. */
export function createSessions(database: AuthTables, secret: string) {
  return betterAuth({
    database,
    secret,
    baseURL: "http://localhost",
    telemetry: { enabled: false },
    session: { expiresIn: SESSION_SECONDS, disableSessionRefresh: true },
    // Browsers share cookies between ports, so each installation names its own.
    advanced: { cookiePrefix: `tiller-${hash("sha256", secret).slice(0, 8)}`, useSecureCookies: false },
    // Access has its own limit on requests, and a wrong token is no fault of the server's.
    logger: { disabled: true },
    plugins: [
      ownerSignIn,
      apiKey({
        defaultPrefix: TOKEN_PREFIX,
        rateLimit: { enabled: false },
        startingCharactersConfig: { charactersLength: 17 },
      }),
    ],
  });
}

export type Sessions = ReturnType<typeof createSessions>;
