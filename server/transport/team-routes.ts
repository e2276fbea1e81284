import { z } from "zod";
import type { Auth } from "@/server/auth";
import { AuditEntry } from "@/server/core/audit";
import { Nothing, PageQuery } from "@/server/core/inputs";
import { accept } from "@/server/core/refusal";
import { ApiToken } from "@/server/core/setup";
import { pageOf } from "@/server/core/shapes";
import * as t from "@/server/core/team";
import { route, withCookies } from "./route";
import { toIdentityProvider } from "./sign-in-routes";

const asOnePage = async <T>(items: Promise<T[]>) => accept({ items: await items, next: null });

export function teamRoutes({ tokens, signIn, team, oidc, people, audit }: Auth) {
  return [
    route(
      "GET /me",
      ["viewer", "server"],
      { doc: ["getMe", "Get the account that you act as"], reply: t.Me },
      async ({ member }) => accept(await team.describe(member)),
    ),
    route("PATCH /me", ["viewer", "keys"], { body: t.Profile, reply: t.Me }, (call) =>
      team.setProfile(call, call.body),
    ),
    route("POST /me/password", ["viewer", "password"], { body: t.PasswordChange, reply: Nothing }, async (call) =>
      withCookies(await signIn.changePassword(call, call.body)),
    ),
    route("POST /me/oidc", ["viewer", "password"], { body: Nothing, reply: t.OidcRedirect }, async ({ headers }) =>
      toIdentityProvider(await oidc.link(headers)),
    ),
    route("POST /logout", ["viewer", "server"], { body: Nothing, reply: Nothing }, async ({ headers }) => ({
      value: {},
      headers: await signIn.signOut(headers),
    })),

    route(
      "GET /people",
      ["owner", "server"],
      { doc: ["listPeople", "List the accounts"], reply: pageOf(t.Member) },
      () => asOnePage(people.all()),
    ),
    route(
      "PATCH /people/:id",
      ["owner", "keys"],
      { doc: ["setRole", "Change a person's role"], body: t.RoleChange, reply: t.Member },
      (call) => team.setRole(call, call.param("id"), call.body.role),
    ),
    route(
      "DELETE /people/:id",
      ["owner", "server"],
      { doc: ["removePerson", "Remove a person, with their sessions and tokens"], reply: Nothing },
      (call) => team.remove(call, call.param("id")),
    ),
    route(
      "POST /people/:id/reset-link",
      ["owner", "keys"],
      {
        doc: ["createResetLink", "Make a link that sets a new password"],
        body: Nothing,
        created: 201,
        reply: t.MadeLink,
      },
      async (call) => ({ ...(await team.resetLink(call, call.param("id"))), status: 201 }),
    ),
    route(
      "GET /invitations",
      ["owner", "server"],
      { doc: ["listInvitations", "List the open invitations"], reply: pageOf(t.Invitation) },
      () => asOnePage(people.invitations()),
    ),
    route(
      "POST /invitations",
      ["owner", "keys"],
      { doc: ["createInvitation", "Make an invitation link"], created: 201, body: t.NewInvitation, reply: t.MadeLink },
      async (call) => ({ value: await team.invite(call, call.body), status: 201 }),
    ),
    route(
      "DELETE /invitations/:id",
      ["owner", "server"],
      { doc: ["revokeInvitation", "Revoke an invitation"], reply: Nothing },
      (call) => team.revokeInvitation(call, call.param("id")),
    ),

    route(
      "GET /tokens",
      ["viewer", "server"],
      { doc: ["listTokens", "List your API tokens, or as an owner, everyone's"], reply: pageOf(ApiToken) },
      ({ member }) => asOnePage(tokens.list(member)),
    ),
    route(
      "POST /tokens",
      ["operator", "keys"],
      {
        doc: ["createToken", "Make an API token that acts as you"],
        reply: z.object({ id: z.string(), token: z.string() }),
        created: 201,
        body: t.NewToken,
      },
      async (call) => ({ value: await team.makeToken(call, call.body), status: 201 }),
    ),
    route(
      "DELETE /tokens/:id",
      ["viewer", "server"],
      { doc: ["revokeToken", "Revoke an API token of yours, or as an owner, anyone's"], reply: Nothing },
      (call) => team.revokeToken(call, call.param("id")),
    ),

    route(
      "GET /audit",
      ["owner", "runs"],
      { doc: ["listAudit", "List what people have done, newest first"], query: PageQuery, reply: pageOf(AuditEntry) },
      async ({ query }) => accept(await audit.page(query.cursor)),
    ),
  ];
}
