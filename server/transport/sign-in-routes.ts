import type { Auth } from "@/server/auth";
import { Nothing } from "@/server/core/inputs";
import { accept, type Result } from "@/server/core/refusal";
import * as t from "@/server/core/team";
import { anonymousRoute, withCookies, type Reply } from "./route";

/** The reply that sends the browser to the identity provider, with the cookies that it must come back with. */
export const toIdentityProvider = (started: Result<t.OidcRedirect & { headers: Headers }>): Reply<t.OidcRedirect> =>
  started.error ? started : { value: { url: started.value.url }, headers: started.value.headers };

export const signInRoutes = ({ signIn, oidc }: Auth) => [
  anonymousRoute("GET /login", { reply: t.SignInWays }, async () => accept(await signIn.ways())),
  anonymousRoute("POST /login", { body: t.Login, reply: Nothing }, async ({ body, address }) =>
    withCookies(await signIn.login(body, address())),
  ),
  anonymousRoute("POST /login/link", { body: t.LinkToken, reply: t.LinkPurpose }, ({ body, address }) =>
    signIn.describe(body.token, address()),
  ),
  anonymousRoute("POST /login/join", { body: t.Joining, reply: Nothing }, async ({ body, address }) =>
    withCookies(await signIn.join(body, address())),
  ),
  anonymousRoute("POST /login/reset", { body: t.Reset, reply: Nothing }, async ({ body, address }) =>
    withCookies(await signIn.reset(body, address())),
  ),
  anonymousRoute("POST /login/oidc", { body: t.OidcStart, reply: t.OidcRedirect }, async ({ body }) =>
    toIdentityProvider(await oidc.signIn(body)),
  ),
];
