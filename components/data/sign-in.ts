import type { Joining, Login, OidcStart, Reset, Role } from "@/server/core/team";
import { post } from "./http";

export const signIn = (login: Login): Promise<unknown> => post("/login", login);

export const isSignedIn = (): Promise<boolean> =>
  fetch("/api/me").then(
    (response) => response.ok,
    () => false,
  );

/** A link invites to a role, or resets the account with an address. */
export type LinkPurpose = { role: Role | null; email: string | null };

export const describeLink = (token: string): Promise<LinkPurpose> => post("/login/link", { token });

export const join = (joining: Joining): Promise<unknown> => post("/login/join", joining);

export const resetPassword = (reset: Reset): Promise<unknown> => post("/login/reset", reset);

/** Leaves for the identity provider. */
export const startOidc = async (path: "/login/oidc" | "/me/oidc", start?: Partial<OidcStart>): Promise<void> =>
  location.assign((await post<{ url: string }>(path, start)).url);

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
