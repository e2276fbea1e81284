import { fetchThrough } from "@/server/config/proxy";
import { SignInChanged, SignInProblem } from "@/server/tools/mcp/failures";
import { challengeIn, explainOAuth, type RemoteServer } from "./client";
import { isPast, type Grant, type Grants } from "./grants";

const whereToGo = ({ name }: RemoteServer, buttons = "Sign in"): string =>
  `An owner can choose ${buttons} beside "${name}" in Tiller's Settings, under MCP servers.`;

/**
 * The `fetch` of one connection to an MCP server. It adds the token, renews it when it is due or refused, and throws a
 * `SignInProblem` when only a person can help. The SDK's transports send it nothing outside the server's origin.
 */
export function signedFetch(server: RemoteServer, grants: Grants): typeof fetch {
  const through = fetchThrough(server.proxy);
  /** The id of the sign-in that the session began under. Null if it began without one. */
  let sessionSignIn: string | null | undefined;
  let hasBeenServed = false;

  function send(grant: Grant | null, ...[url, init]: Parameters<typeof fetch>): Promise<Response> {
    const signIn = grant?.id ?? null;
    if (sessionSignIn !== undefined && sessionSignIn !== signIn) throw new SignInChanged();
    sessionSignIn = signIn;
    const headers = new Headers(init?.headers);
    if (grant) headers.set("authorization", `Bearer ${grant.accessToken}`);
    return through(url, { ...init, headers: Object.fromEntries(headers) });
  }

  const renew = (stale: Grant) =>
    grants.renew(server, stale).catch((error: unknown) => {
      throw new SignInProblem(`its sign-in could not be renewed just now (${explainOAuth(error)}). Try again later.`);
    });

  async function currentGrant(): Promise<Grant | null> {
    const grant = await grants.of(server);
    if (!grant?.refreshToken || !isPast(grant.renewAt)) return grant;
    return isPast(grant.expiresAt) ? renew(grant) : renew(grant).catch(() => grant);
  }

  /** What a person has to do about a refusal. Undefined if a sign-in would not help. */
  async function adviceOn(response: Response, grant: Grant | null): Promise<string | undefined> {
    const challenge = await challengeIn(response);
    if (response.status === 403 && challenge.error !== "insufficient_scope") return undefined;
    if (grant && response.status === 401) {
      await grants.noteRefused(server, grant, true);
      return `its sign-in has lapsed. ${whereToGo(server)}`;
    }
    // A server that is given a key in its headers, and names no way to sign in, has refused that key.
    const hasKey = Object.keys(server.headers).length > 0 && !server.oauth;
    if (!grant && hasKey && !response.headers.has("www-authenticate")) return undefined;
    await grants.noteChallenge(server, challenge);
    if (!grant) return `it needs a sign-in. ${whereToGo(server)}`;
    const configured = server.oauth?.scopes ? " First add the scope to its oauth.scopes in tiller.yaml." : "";
    const lacking = challenge.scope ? `needs the scopes "${challenge.scope}"` : "needs more scopes";
    return `its sign-in ${lacking} for this. ${whereToGo(server, "Sign out and then Sign in")}${configured}`;
  }

  return async (url, init) => {
    let grant = await currentGrant();
    let response = await send(grant, url, init);
    if (response.status === 401 && grant?.refreshToken) {
      await response.body?.cancel();
      // A request that got 401 did not run, so it is safe to repeat.
      grant = await renew(grant);
      response = await send(grant, url, init);
    }
    // Some servers refuse the optional stream of notifications to a client that they serve otherwise.
    if (init?.method === "GET" && hasBeenServed) return response;
    hasBeenServed ||= response.ok;
    if (response.ok && grant) await grants.noteRefused(server, grant, false).catch(() => {});
    const advice = [401, 403].includes(response.status) ? await adviceOn(response, grant) : undefined;
    if (!advice) return response;
    await response.body?.cancel();
    throw new SignInProblem(advice);
  };
}
