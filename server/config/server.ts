import type { Environment } from "./environment";
import { ConfigError } from "./files";

const ROLES = ["both", "web", "worker"] as const;

const SHORTEST_TOKEN = 16;

/** What the environment says of this server. */
export type ServerSettings = {
  ownerToken: string | null;
  metricsToken: string | null;
  /** PostgreSQL's address, or null for SQLite. */
  databaseUrl: string | null;
  role: (typeof ROLES)[number];
};

function tokenIn(env: Environment, name: string): string | null {
  const token = env[name]?.trim() || null;
  if (token && token.length < SHORTEST_TOKEN)
    throw new ConfigError(
      `${name} must have at least ${SHORTEST_TOKEN} characters. Make one with: openssl rand -hex 24`,
    );
  return token;
}

export function readServerSettings(env: Environment): ServerSettings {
  const databaseUrl = env.TILLER_DATABASE_URL?.trim() || null;
  if (databaseUrl && !/^postgres(ql)?:\/\//i.test(databaseUrl))
    throw new ConfigError(
      "TILLER_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE. Unset it for SQLite.",
    );
  const role = ROLES.find((known) => known === (env.TILLER_ROLE?.trim().toLowerCase() || "both"));
  if (!role) throw new ConfigError(`TILLER_ROLE must be one of: ${ROLES.join(", ")}.`);
  if (role !== "both" && !databaseUrl)
    throw new ConfigError(`TILLER_ROLE=${role} needs other servers, and so TILLER_DATABASE_URL.`);
  return {
    ownerToken: tokenIn(env, "TILLER_TOKEN"),
    metricsToken: tokenIn(env, "TILLER_METRICS_TOKEN"),
    databaseUrl,
    role,
  };
}
