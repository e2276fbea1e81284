import type { TokenScope } from "./inputs";

export type Problem = { file: string; text: string; broken: boolean };

/** What the server has to offer, for the first screen and for Settings. It holds no key. */
export type Setup = {
  configFile: string;
  envFile: string;
  defaultModel: string | null;
  providers: { name: string; ready: boolean; source: string; keyVariable: string | null; models: string[] }[];
  /** Files that could not be loaded, and fields that have no effect. */
  problems: Problem[];
  permissions: { allow: string[]; deny: string[] };
  /** The host of each, since the rest of its address may be a secret. */
  webhooks: string[];
  mcpServers: { name: string; source: string }[];
  /** The presets, and gptme's log folder. */
  otherAgents: { title: string; found: boolean; detail: string }[];
  workspaces: {
    path: string;
    agents: {
      name: string;
      description: string;
      model: string | null;
      tools: string[];
      source: string;
      acp: boolean;
    }[];
  }[];
};

export type ApiToken = {
  id: string;
  name: string;
  scope: TokenScope;
  start: string;
  /** The name of its maker. */
  by: string;
  createdAt: string;
  usedAt: string | null;
};

/** How one notification went, to a webhook's or a push service's host. */
export type Delivery = { to: string; error: string | null };
