import type { Joining, Login, Reset } from "@/server/core/team";
import { request } from "./http";
import { prepare, type BodyOf } from "./requests";

export const signIn = (body: Login) => request("POST /login", { body });

/** This does not go through `request`, which would answer a "no" by loading the sign-in page again. */
export const isSignedIn = (): Promise<boolean> =>
  fetch(prepare("GET /me").url).then(
    (response) => response.ok,
    () => false,
  );

export const describeLink = (token: string) => request("POST /login/link", { body: { token } });

export const join = (body: Joining) => request("POST /login/join", { body });

export const resetPassword = (body: Reset) => request("POST /login/reset", { body });

/** Leaves for the identity provider, to sign in there. */
export const startOidc = async (body: BodyOf<"POST /login/oidc">): Promise<void> =>
  location.assign((await request("POST /login/oidc", { body })).url);

const OIDC_FAULTS = new Map([
  ["not_invited", "That identity has no account here. Ask an owner for an invitation link, and open it."],
  ["account_not_linked", "An account has that email address. Sign in to it another way, then link it under Account."],
  ["account_already_linked_to_different_user", "That identity is linked to another account."],
  ["access_denied", "The identity provider did not let you in."],
  ["email_not_found", "The identity provider gave no email address."],
]);

/** Why single sign-on has sent the browser back to this page, if it has. Anyone can write a link, so only a code is shown. */
export function oidcFault(): Error | undefined {
  const code = /^\w{1,60}$/.exec(new URLSearchParams(location.search).get("error") ?? "")?.[0];
  return code ? new Error(OIDC_FAULTS.get(code) ?? `Single sign-on failed (${code}). Try again.`) : undefined;
}
