import type { Mail, RegisterTaskBody } from "../api.js";
import type { ClientOptions } from "../http.js";
import type { AttachedTask } from "./task.js";

export type AttachOptions = Pick<RegisterTaskBody, "agent" | "prompt" | "name" | "model" | "private" | "parentCall"> &
  Pick<ClientOptions, "url" | "token"> & {
    /** A new process that gives the same id takes the task over, with its unread messages. */
    id?: string;
    /** By default, the task in whose `run` or `call` this one starts. Null makes it a root. */
    parent?: AttachedTask | null;
    /** Your own way to stop it. */
    signal?: AbortSignal;
    /** How long a silent Tiller may hold the agent up, once an outage. By default 2 seconds. */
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
  usage?: { inputTokens?: number; outputTokens?: number; costUsd?: number };
};
