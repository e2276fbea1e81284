import type { z } from "zod";
import type { Auth } from "@/server/auth";
import { parse } from "@/server/core/inputs";
import type { Result } from "@/server/core/refusal";
import { Joining, LinkToken, Login, OidcStart, Reset } from "@/server/core/team";
import type { Reply } from "./route";

type SignInHandler = (body: unknown, address: string) => Promise<Reply>;

const door =
  <T>(schema: z.ZodType<T>, handle: (body: T, address: string) => Promise<Reply>): SignInHandler =>
  async (body, address) => {
    const parsed = parse(schema, body);
    return parsed.error ? parsed : handle(parsed.value, address);
  };

const withCookie = (signedIn: Result<Headers>): Reply =>
  signedIn.error ? signedIn : { value: {}, headers: signedIn.value };

/** The POST requests that need no credential, by path. */
export const signInRoutes = ({ signIn, oidc }: Auth): Record<string, SignInHandler> => ({
  "/login": door(Login, (body, address) => signIn.login(body, address).then(withCookie)),
  "/login/link": door(LinkToken, ({ token }, address) => signIn.describe(token, address)),
  "/login/join": door(Joining, (body, address) => signIn.join(body, address).then(withCookie)),
  "/login/reset": door(Reset, (body, address) => signIn.reset(body, address).then(withCookie)),
  "/login/oidc": door(OidcStart, async (body) => {
    const started = await oidc.signIn(body);
    return started.error ? started : { value: { url: started.value.url }, headers: started.value.headers };
  }),
});
