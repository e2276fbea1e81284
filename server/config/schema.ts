import { z } from "zod";
import { LIMITS } from "@/server/core/limits";
import { problemInRule, type BuiltInTool } from "@/server/core/permissions";
import { Seconds } from "@/server/core/vocabulary";
import { AgentSpec } from "./agent-spec";

const HttpUrl = z.url({ protocol: /^https?$/, error: "must be an http or https address" });

const Provider = z
  .strictObject({
    type: z.enum(["anthropic", "openai", "google", "openrouter", "groq", "mistral", "openai-compatible"]),
    base_url: HttpUrl.optional(),
    api_key_env: z
      .string()
      .regex(/^[A-Za-z_]\w{0,63}$/, "must be the name of an environment variable, not the key itself")
      .optional(),
    models: z.array(z.string()).optional(),
    reasoning: z.enum(["provider-default", "none", "low", "medium", "high"]).optional(),
    context_window: z.int().min(1000).optional(),
    max_output_tokens: z.int().min(1).optional(),
    max_images: z.int().min(0).optional(),
    silence_timeout_seconds: Seconds.max(86_400).default(300),
  })
  .refine((provider) => provider.type !== "openai-compatible" || provider.base_url, {
    path: ["base_url"],
    error: "is required for this type",
  });
export type ProviderSpec = z.output<typeof Provider>;

const McpServer = z
  .strictObject({
    url: HttpUrl.optional(),
    headers: z.record(z.string(), z.string()).default({}),
    oauth: z
      .strictObject({
        client_id: z.string("must be text, so put a number in quotes").min(1).optional(),
        client_secret: z.string().min(1).optional(),
        scopes: z.array(z.string().min(1)).optional(),
      })
      .refine((oauth) => oauth.client_id || !oauth.client_secret, "has a client_secret, and so needs a client_id")
      .optional(),
    command: z.string().min(1).optional(),
    args: z.array(z.string()).default([]),
    env: z.record(z.string(), z.string()).default({}),
    runs_in: z.enum(["auto", "task", "configuration"]).default("auto"),
    timeout_seconds: Seconds.max(86_400).default(600),
  })
  .refine((server) => (server.url === undefined) !== (server.command === undefined), "needs either url or command")
  .refine((server) => !server.oauth || takesSignIn(server), {
    path: ["oauth"],
    error: "is only for a server with a url and no Authorization header",
  });
export type McpServerSpec = z.output<typeof McpServer>;

/** Whether an MCP server can be signed in to with OAuth. An Authorization header takes the place of that. */
export const takesSignIn = ({ url, headers }: { url?: string; headers: Record<string, string> }): boolean =>
  url !== undefined && !Object.keys(headers).some((name) => name.toLowerCase() === "authorization");

/** Dollars for a million tokens. */
const Price = z.strictObject({
  input: z.number().min(0),
  output: z.number().min(0),
  cached_input: z.number().min(0).optional(),
});
export type Price = z.output<typeof Price>;

const named = <T extends z.ZodType>(value: T) =>
  z.record(z.string().regex(/^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$/), value, {
    error: (issue) =>
      issue.code === "invalid_key" ? "a name is letters and digits, with single _ or - between them" : undefined,
  });

const Subagents = z.array(AgentSpec).superRefine((agents, context) => {
  for (const [index, { name }] of agents.entries()) {
    if (agents.findIndex((other) => other.name === name) < index) {
      context.addIssue({ code: "custom", path: [index, "name"], message: `"${name}" is defined twice` });
    }
  }
});

function permissionsSchema(builtInTools: BuiltInTool[]) {
  const Rule = z.string().superRefine((rule, context) => {
    const message = problemInRule(rule, builtInTools);
    if (message) context.addIssue({ code: "custom", message });
  });
  return z.strictObject({ allow: z.array(Rule).default([]), deny: z.array(Rule).default([]) }).prefault({});
}

const Worktree = z.strictObject({
  setup: z.string().trim().max(20_000).optional(),
  copy: z
    .array(z.string().regex(/^(?![/~])(?!(.*\/)?\.\.(\/|$))[^\0]+$/, "must be a path inside the workspace"))
    .default([]),
});
export type WorktreeSpec = z.output<typeof Worktree>;

/** A folder, or a folder with a `worktree` of its own. */
const Workspace = z.preprocess(
  (given) => (typeof given === "string" ? { path: given } : given),
  z.strictObject({ path: z.string(), worktree: Worktree.optional() }),
);

const Webhook = z.strictObject({
  url: z.string(),
  secret: z.string().min(1),
  format: z.enum(["json", "ntfy"]).default("json"),
});
export type Webhook = z.output<typeof Webhook>;

/** The schema of tiller.yaml. Its permission rules must name tools that exist. */
export const configFileSchema = (builtInTools: BuiltInTool[]) =>
  z.strictObject({
    providers: named(Provider).default({}),
    default_model: z.string().optional(),
    prices: z.record(z.string(), Price).default({}),
    workspace: Workspace.prefault("."),
    workspaces: z.array(Workspace).default([]),
    worktree: Worktree.prefault({}),
    max_concurrent_tasks: z.int().min(1).default(LIMITS.concurrentTasks),
    mcp_servers: named(McpServer).default({}),
    permissions: permissionsSchema(builtInTools),
    sandbox: z
      .strictObject({
        allowed_domains: z
          .array(
            z.string().regex(/^(\*\.)?[\w.-]+(:\d+)?$/, "must be a host name, such as example.com or *.example.com"),
          )
          .default([]),
        read: z.array(z.string()).default([]),
        unix_sockets: z.boolean().default(false),
      })
      .prefault({}),
    daily_cost_limit_usd: z.number().positive().optional(),
    retention_days: z.number().positive().max(36_500).optional(),
    public_url: HttpUrl.optional(),
    trusted_proxies: z
      .array(
        z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], "must be an IP address, or a range such as 10.0.0.0/8"),
      )
      .refine((ranges) => !ranges.some((range) => range.endsWith("/0")), "must not hold every address")
      .default([]),
    oidc: z
      .strictObject({
        issuer: HttpUrl,
        client_id: z.string().min(1),
        client_secret: z.string().min(1),
        name: z.string().min(1).max(40).default("single sign-on"),
      })
      .optional(),
    webhooks: z.array(Webhook).default([]),
    push_origins: z.array(HttpUrl).default([]),
    subagents: Subagents.default([]),
    agent_files: z.array(z.string()).default([]),
    gptme: z.strictObject({ logs: z.string().min(1) }).optional(),
  });
