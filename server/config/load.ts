import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parse as parseDotenv } from "dotenv";
import type { z } from "zod";
import type { BuiltInTool } from "@/server/core/permissions";
import type { DefaultWorkspace } from "@/server/core/setup";
import { agentHomes } from "./acp";
import { isPydanticAgent } from "./agent-files";
import type { AgentSpec } from "./agent-spec";
import { readCertificates } from "./certificates";
import type { Environment } from "./environment";
import { ConfigError, parseYaml, readText } from "./files";
import { isLongEnoughToMask } from "./mask";
import { PACKAGE_FOLDER, programFiles, trustedPath } from "./programs";
import { findProviders, isReady, locateModel, type Provider } from "./providers";
import { readProxySettings, type ProxySettings } from "./proxy";
import { configFileSchema, type McpServerSpec, type Price, type Webhook, type WorktreeSpec } from "./schema";
import { readServerSettings, type ServerSettings } from "./server";

/** Where the configuration comes from. */
export type Sources = {
  cwd: string;
  env: Environment;
  configFile?: string;
  workspace?: string;
  /** The tools import the configuration, so it is given their names and does not import them. */
  builtInTools: BuiltInTool[];
};

/** The texts of tiller.yaml and `.env`. */
export type ConfigTexts = { yaml: string; env: string };

export type Config = ServerSettings & {
  /** The configuration file, whether or not it exists. */
  file: string;
  fileExists: boolean;
  envFile: string;
  /** The variables that `envFile` has, each with whether its value is in force or the environment has another. */
  savedVariables: Map<string, "in force" | "hidden">;
  builtInTools: BuiltInTool[];
  providers: Provider[];
  proxy: ProxySettings;
  defaultModel: string | null;
  prices: Record<string, Price>;
  /** Real paths. The first is the default. */
  workspaces: string[];
  defaultWorkspace: DefaultWorkspace;
  /** How the checkouts of each workspace are set up. */
  worktrees: Map<string, WorktreeSpec>;
  maxConcurrentTasks: number;
  mcpServers: Record<string, McpServerSpec>;
  permissions: { allow: string[]; deny: string[] };
  sandbox: { domains: string[]; unixSockets: boolean; read: string[] };
  agents: z.output<typeof AgentSpec>[];
  agentFiles: string[];
  /** The folder of gptme's logs, which need not exist yet. */
  gptmeLogs: string | null;
  retentionDays: number | null;
  dailyCostLimitUsd: number | null;
  publicUrl: URL | null;
  trustedProxies: string[];
  /** `origin` is where the provider sends people back to. */
  oidc: { name: string; issuer: string; clientId: string; clientSecret: string; origin: string } | null;
  webhooks: Webhook[];
  pushOrigins: string[];
  /** All that other programs get of the server's environment. Its PATH has no folder that an agent can write. */
  childEnv: Record<string, string> & { PATH: string };
  /** The variables that name the operator's own certificate authorities, which an agent's commands get too. */
  certificates: Record<string, string>;
  /** The whole PATH, which only an agent's own commands get. */
  commandPath: string;
  /** What Tiller runs outside the sandbox, and so agents may not change. */
  programFiles: string[];
  /** The variables that ACP agents get in addition to `childEnv`. */
  agentHomes: Record<string, string>;
  /** Values that must never be stored, shown or sent to a model. */
  secrets: string[];
};

const CHILD_VARIABLES = /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ)$/;

/** With `texts`, it gives the configuration that those would make, in place of the files' own. */
export function loadConfig(sources: Sources, texts?: ConfigTexts): Config {
  const { cwd, configFile, builtInTools } = sources;
  const file = resolve(cwd, configFile ?? "tiller.yaml");
  const folder = dirname(file);
  // While a sandboxed command runs, an empty folder keeps it from creating the file.
  const exists = configFile !== undefined || (existsSync(file) && !statSync(file).isDirectory());
  const misnamed = exists
    ? undefined
    : readdirSync(cwd).find((name) => name !== "tiller.yaml" && /^tiller\.ya?ml(\.txt)?$/i.test(name));
  if (misnamed) throw new ConfigError(`Rename ${misnamed} to tiller.yaml, or pass it with --config.`);
  const text = texts?.yaml ?? (exists ? readText(file) : "");
  const schema = configFileSchema(builtInTools);
  const spec = isPydanticAgent(file, text) ? schema.parse({ agent_files: [file] }) : parseYaml(file, text, schema);

  const envFile = join(folder, ".env");
  const set = Object.entries(sources.env).filter(([, value]) => value);
  // A Python virtual environment is often a folder of this name.
  const hasEnvFile = statSync(envFile, { throwIfNoEntry: false })?.isFile();
  const saved = parseDotenv(texts?.env ?? (hasEnvFile ? readText(envFile) : ""));
  const env: Environment = { ...saved, ...Object.fromEntries(set) };

  const own = readServerSettings(env);
  const proxy = readProxySettings(env);

  const providers = findProviders(spec.providers, env);
  const located = spec.default_model === undefined ? null : locateModel(providers, spec.default_model);
  if (typeof located === "string") throw new ConfigError(`${file}: default_model: ${located}`);
  const [suggested] = providers
    .filter(isReady)
    .flatMap(({ name, models }) => models.map((model) => `${name}:${model}`));

  const expand = (key: string, values: Record<string, string>) =>
    mapValues(values, (value) =>
      value.replaceAll(/\$\{(\w+)\}/g, (_, name: string) => env[name] ?? fail(`${file}: ${key}: ${name} is not set`)),
    );
  const mcpServers = mapValues(spec.mcp_servers, (server, name) => ({
    ...server,
    env: expand(`mcp_servers.${name}.env`, server.env),
    headers: expand(`mcp_servers.${name}.headers`, server.headers),
    oauth: server.oauth && {
      ...server.oauth,
      ...expand(`mcp_servers.${name}.oauth`, {
        client_id: server.oauth.client_id ?? "",
        client_secret: server.oauth.client_secret ?? "",
      }),
    },
  }));
  const webhooks = spec.webhooks.map(({ format, ...values }, index) => {
    const { url = "", secret = "" } = expand(`webhooks[${index}]`, values);
    return /^https?:$/.test(URL.parse(url)?.protocol ?? "")
      ? { format, url, secret }
      : fail(`${file}: webhooks[${index}].url: must be an http or https address`);
  });
  const publicUrl = URL.parse(spec.public_url ?? "");
  const oidc = spec.oidc && {
    name: spec.oidc.name,
    issuer: spec.oidc.issuer,
    clientId: spec.oidc.client_id,
    clientSecret: expand("oidc", { secret: spec.oidc.client_secret }).secret ?? "",
    origin: publicUrl?.origin ?? fail(`${file}: oidc: needs public_url, which the provider sends people back to`),
  };
  const agents = spec.subagents.map(({ acp, ...agent }, index) => {
    if (!acp) return agent;
    // A command that is a path starts at the file's folder, and never at a workspace that an agent can write.
    const command = isPath(acp.command) ? fullPath(folder, acp.command) : acp.command;
    return { ...agent, acp: { ...acp, command, env: expand(`subagents[${index}].acp.env`, acp.env) } };
  });
  const passedSecrets = [
    ...Object.values(mcpServers).map((server) => ({ ...server.env, ...server.headers })),
    ...agents.map((agent) => ("acp" in agent ? agent.acp.env : {})),
  ]
    .flatMap((values) => Object.entries(values))
    .filter(([name]) => /key|token|secret|password|authorization/i.test(name))
    .map(([, value]) => value.replace(/^(Bearer|Basic) /i, ""));

  const main = sources.workspace
    ? { path: realFolder("--workspace", cwd, sources.workspace) }
    : { ...spec.workspace, path: realFolder(`${file}: workspace`, folder, spec.workspace.path) };
  const others = spec.workspaces.map((other) => ({
    ...other,
    path: realFolder(`${file}: workspaces`, folder, other.path),
  }));
  const listed: typeof others = [main, ...others];
  const workspaces = [...new Set(listed.map(({ path }) => path))];
  const worktreeOf = (path: string) =>
    listed.find((each) => each.path === path && each.worktree)?.worktree ?? spec.worktree;
  const inherited = Object.fromEntries(set.filter(([name]) => CHILD_VARIABLES.test(name))) as Record<string, string>;
  const PATH = trustedPath(inherited.PATH ?? "", workspaces);
  const commands = [
    ...Object.values(mcpServers).flatMap(({ command }) => command ?? []),
    ...agents.flatMap((agent) => ("acp" in agent ? agent.acp.command : [])),
  ];
  return {
    ...own,
    file,
    fileExists: exists,
    envFile,
    savedVariables: new Map(
      Object.entries(saved)
        .filter(([, value]) => value)
        .map(([name, value]) => [name, env[name] === value ? "in force" : "hidden"]),
    ),
    builtInTools,
    providers,
    proxy,
    defaultModel: spec.default_model ?? suggested ?? null,
    prices: spec.prices,
    workspaces,
    defaultWorkspace: describeDefaultWorkspace(sources, spec.workspace, main.path),
    worktrees: new Map(workspaces.map((path) => [path, worktreeOf(path)])),
    maxConcurrentTasks: spec.max_concurrent_tasks,
    mcpServers,
    permissions: spec.permissions,
    sandbox: {
      domains: spec.sandbox.allowed_domains,
      unixSockets: spec.sandbox.unix_sockets,
      read: spec.sandbox.read.map((path) => fullPath(folder, path)),
    },
    dailyCostLimitUsd: spec.daily_cost_limit_usd ?? null,
    retentionDays: spec.retention_days ?? null,
    publicUrl,
    trustedProxies: spec.trusted_proxies,
    oidc: oidc ?? null,
    webhooks,
    pushOrigins: spec.push_origins.map((url) => new URL(url).origin),
    agents,
    agentHomes: agentHomes(sources.env),
    agentFiles: spec.agent_files.map((path) => fullPath(folder, path)),
    gptmeLogs: spec.gptme ? fullPath(folder, spec.gptme.logs) : null,
    childEnv: { ...inherited, PATH },
    certificates: readCertificates({ env, cwd }),
    commandPath: inherited.PATH ?? PATH,
    programFiles: programFiles(
      PATH,
      commands.filter(isPath).map((command) => resolve(folder, command)),
    ),
    secrets: [
      own.ownerToken,
      own.metricsToken,
      own.databaseUrl,
      oidc?.clientSecret ?? null,
      ...Object.values(mcpServers).map(({ oauth }) => oauth?.client_secret ?? null),
      // A saved key is a secret also while it is not in use.
      ...new Set(providers.flatMap(({ key, keyVariable }) => [key, saved[keyVariable ?? ""] ?? null])),
      ...[proxy.httpProxy, proxy.httpsProxy].map((address) => URL.parse(address)?.password ?? null),
      ...passedSecrets,
      ...webhooks.flatMap(({ url, secret }) => [url, secret]),
    ]
      .filter((secret) => secret !== null)
      .filter(isLongEnoughToMask),
  };
}

/** Names a variable for someone who has to correct it, with where its value came from if `.env` has it. */
export function describeVariable({ savedVariables, envFile }: Config, name: string): string {
  const saved = savedVariables.get(name);
  if (!saved) return name;
  return saved === "in force"
    ? `${name}, in ${envFile}`
    : `${name}. Its value comes from the server's environment, which hides the one in ${envFile}: unset it there, and restart Tiller`;
}

function describeDefaultWorkspace(
  sources: Sources,
  written: { path: string; worktree?: WorktreeSpec },
  folder: string,
): DefaultWorkspace {
  if (sources.workspace) {
    const whyFixed = "The folder given with --workspace stays the default until Tiller is started without that flag.";
    return { source: "flag", isTillersOwn: false, whyFixed };
  }
  const isChosen = written.path !== ".";
  return {
    source: isChosen ? "file" : "none",
    isTillersOwn: !isChosen && folder === PACKAGE_FOLDER,
    whyFixed: written.worktree
      ? "The default workspace has a worktree of its own in tiller.yaml, so choose another there."
      : null,
  };
}

const isPath = (command: string): boolean => /[\\/]/.test(command);

export const fullPath = (base: string, path: string): string => resolve(base, path.replace(/^~(?=$|[\\/])/, homedir()));

function realFolder(key: string, base: string, path: string): string {
  const full = fullPath(base, path);
  return statSync(full, { throwIfNoEntry: false })?.isDirectory()
    ? realpathSync.native(full)
    : fail(`${key}: ${full} is not a folder`);
}

function fail(message: string): never {
  throw new ConfigError(message);
}

function mapValues<A, B>(record: Record<string, A>, map: (value: A, key: string) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}
