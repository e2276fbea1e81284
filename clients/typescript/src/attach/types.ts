import type { Mail } from "../api.js";
import type { ClientOptions } from "../http.js";

/** How an attached task reaches Tiller. */
export type ConnectionOptions = Pick<ClientOptions, "url" | "token"> & {
  /** How long the agent waits for a silent Tiller, once in each outage. By default 2 seconds. */
  patienceMs?: number;
  /** By default `console.warn`. */
  onWarning?: (message: string) => void;
};

/** Give the model its `content`, as user content. */
export type AttachedMessage = Mail["messages"][number];

/** `ref` is your own id for the call, such as the model's. */
export type Call = { ref: string; tool: string; input: unknown };

export type Reply = {
  text: string;
  reasoning?: string;
  calls?: Call[];
  usage?: { inputTokens?: number; cachedTokens?: number; outputTokens?: number; costUsd?: number };
};
