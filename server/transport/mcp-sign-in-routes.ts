import { z } from "zod";
import type { Auth } from "@/server/auth";
import { Nothing } from "@/server/core/inputs";
import { AuthorizationAnswer, McpSignIn, type McpSignInsPort } from "@/server/core/mcp-sign-ins";
import { accept, refuse } from "@/server/core/refusal";
import { route } from "./route";

export type McpSignInDeps = Pick<Auth, "audit"> & { mcpSignIns: McpSignInsPort };

export const mcpSignInRoutes = ({ mcpSignIns, audit }: McpSignInDeps) => [
  route("GET /mcp-sign-ins", ["viewer", "server"], { reply: z.object({ items: z.array(McpSignIn) }) }, async () =>
    accept({ items: await mcpSignIns.list() }),
  ),
  route(
    "POST /mcp-servers/:name/sign-in",
    ["owner", "keys"],
    { body: Nothing, reply: z.object({ url: z.string() }) },
    ({ param, member, headers }) => {
      // `Access` has checked that this origin is Tiller's. The browser must come back to it, since its cookie is there.
      const origin = headers.get("origin");
      return origin
        ? mcpSignIns.begin(param("name"), member, origin)
        : refuse("invalid_input", "Sign in to an MCP server from Settings, in the dashboard.");
    },
  ),
  route(
    "POST /mcp-sign-ins",
    ["owner", "keys"],
    { body: AuthorizationAnswer, reply: z.object({ server: z.string() }) },
    async ({ body, member, person }) => {
      const finished = await mcpSignIns.finish(body, member);
      if (!finished.error) await audit.add(person, "mcp.signed_in", finished.value.server);
      return finished;
    },
  ),
  route("DELETE /mcp-servers/:name/sign-in", ["owner", "server"], { reply: Nothing }, async ({ param, person }) => {
    const signedOut = await mcpSignIns.signOut(param("name"));
    if (signedOut.error) return signedOut;
    if (signedOut.value.wasSignedIn) await audit.add(person, "mcp.signed_out", param("name"));
    return accept({});
  }),
];
