import { z } from "zod";
import type { Auth } from "@/server/auth";
import { AuditEntry } from "@/server/core/audit";
import { NewToken, Nothing, PageQuery, TokenScope } from "@/server/core/inputs";
import { accept } from "@/server/core/refusal";
import { listOf } from "@/server/core/shapes";
import * as t from "@/server/core/team";
import { route, type Route } from "./route";

const Token = z.object({
  id: z.string(),
  name: z.string(),
  scope: TokenScope,
  start: z.string(),
  by: z.string().describe("The name of its maker, whom it acts as"),
  createdAt: z.string(),
  usedAt: z.string().nullable(),
});

const whole = async <T>(items: Promise<T[]>) => accept({ items: await items, next: null });

export function teamRoutes({ access, tokens, signIn, team, oidc, people, audit }: Auth): Route[] {
  const nothing = { body: Nothing };
  return [
    route(
      "GET /me",
      ["viewer", "server"],
      { doc: ["getMe", "Get the account that you act as", t.Me] },
      async ({ member }) => accept(await team.describe(member)),
    ),
    route("PATCH /me", ["viewer", "keys"], { body: t.Profile }, (call) => team.setProfile(call, call.body)),
    route("POST /me/password", ["viewer", "password"], { body: t.PasswordChange }, async (call) => {
      const changed = await signIn.changePassword(call, call.body);
      return changed.error ? changed : { value: {}, headers: changed.value };
    }),
    route("POST /me/oidc", ["viewer", "password"], nothing, async ({ headers }) => {
      const started = await oidc.link(headers);
      return started.error ? started : { value: { url: started.value.url }, headers: started.value.headers };
    }),
    route("POST /logout", ["viewer", "server"], nothing, async ({ headers }) => ({
      value: {},
      headers: await signIn.signOut(headers),
    })),

    route("GET /people", ["owner", "server"], { doc: ["listPeople", "List the accounts", listOf(t.Member)] }, () =>
      whole(people.all()),
    ),
    route(
      "PATCH /people/:id",
      ["owner", "keys"],
      { doc: ["setRole", "Change a person's role", t.Member], body: t.RoleChange },
      (call) => team.setRole(call, call.param("id"), call.body.role),
    ),
    route(
      "DELETE /people/:id",
      ["owner", "server"],
      { doc: ["removePerson", "Remove a person, with their sessions and tokens", Nothing] },
      (call) => team.remove(call, call.param("id")),
    ),
    route(
      "POST /people/:id/reset-link",
      ["owner", "keys"],
      { ...nothing, doc: ["createResetLink", "Make a link that sets a new password", t.MadeLink], created: 201 },
      async (call) => ({ ...(await team.resetLink(call, call.param("id"))), status: 201 }),
    ),
    route(
      "GET /invitations",
      ["owner", "server"],
      { doc: ["listInvitations", "List the open invitations", listOf(t.Invitation)] },
      () => whole(people.invitations()),
    ),
    route(
      "POST /invitations",
      ["owner", "keys"],
      { doc: ["createInvitation", "Make an invitation link", t.MadeLink], created: 201, body: t.NewInvitation },
      async (call) => ({ value: await team.invite(call, call.body), status: 201 }),
    ),
    route(
      "DELETE /invitations/:id",
      ["owner", "server"],
      { doc: ["revokeInvitation", "Revoke an invitation", Nothing] },
      (call) => team.revokeInvitation(call, call.param("id")),
    ),

    route("GET /tokens", ["owner", "server"], { doc: ["listTokens", "List API tokens", listOf(Token)] }, () =>
      whole(tokens.list()),
    ),
    route(
      "POST /tokens",
      ["owner", "keys"],
      {
        doc: ["createToken", "Make an API token", z.object({ id: z.string(), token: z.string() })],
        created: 201,
        body: NewToken,
      },
      async ({ body, member, person }) => {
        const made = await tokens.create(body, member.id);
        await audit.add(person, "token.made", `${body.name} (${body.scope})`);
        return { value: made, status: 201 };
      },
    ),
    route(
      "DELETE /tokens/:id",
      ["owner", "server"],
      { doc: ["revokeToken", "Revoke an API token", Nothing] },
      async ({ param, person }) => {
        const revoked = await tokens.revoke(param("id"));
        if (revoked.error) return revoked;
        await access.changed();
        await audit.add(person, "token.revoked", revoked.value);
        return accept({});
      },
    ),

    route(
      "GET /audit",
      ["owner", "runs"],
      { doc: ["listAudit", "List what people have done, newest first", listOf(AuditEntry)], query: PageQuery },
      async ({ query }) => accept(await audit.page(query.cursor)),
    ),
  ];
}
