import { z } from "zod";
import type { Result } from "./refusal";

/** The page that an authorization server sends the browser back to. It passes the answer on to the API. */
export const MCP_RETURN_PATH = "/settings";

/**
 * How Tiller stands with an MCP server that can take a sign-in.
 * - `signed_out`: there is no sign-in, and the server has not asked for one.
 * - `needed`: there is none, and the server has asked for one, has had one until lately, or has `oauth` in its entry.
 * - `lapsed`: the sign-in has expired or is refused, and cannot be renewed.
 */
export const McpSignIn = z.object({
  server: z.string(),
  state: z.enum(["signed_out", "needed", "signed_in", "lapsed"]),
  /** The name of the person who signed in. */
  by: z.string().nullable(),
});
export type McpSignIn = z.infer<typeof McpSignIn>;

const Parameter = z.string().max(8192);

/** The query that an authorization server sends the browser back with. */
export const AuthorizationAnswer = z.object({
  state: Parameter,
  code: Parameter.optional(),
  iss: Parameter.optional(),
  error: Parameter.optional(),
  error_description: Parameter.optional(),
});
export type AuthorizationAnswer = z.infer<typeof AuthorizationAnswer>;

type Account = { id: string; name: string };

/** What owners can do about the sign-ins of MCP servers. */
export interface McpSignInsPort {
  list(): Promise<McpSignIn[]>;
  /** Gives the address to send the browser to. It will come back to `origin`. */
  begin(server: string, account: Account, origin: string): Promise<Result<{ url: string }>>;
  finish(answer: AuthorizationAnswer, account: Account): Promise<Result<{ server: string }>>;
  signOut(server: string): Promise<Result<{ wasSignedIn: boolean }>>;
}
