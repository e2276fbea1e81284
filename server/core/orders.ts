import type { Attachment } from "./attachments";
import type { Abilities, Agent, Approvals, Author, JsonObject, Limits } from "./vocabulary";

/** A request for a new task that Tiller runs. */
export type Order = {
  agent: string | Agent;
  prompt: string;
  attachments?: Attachment[];
  name?: string;
  model?: string;
  limits?: Limits;
  priority?: number;
  /** Only for a root. Any other task has its parent's. */
  approvals?: Approvals;
  isolation?: "worktree";
  base?: string;
  context?: string;
  outputSchema?: JsonObject;
  host?: string;
  private?: boolean;
};

/** A driver's request for a task that stands for an agent which something else has started. */
export type AdoptionOrder = {
  can: Abilities;
  session?: JsonObject;
  parentId?: string;
  /** The `ref` of the parent's open call that started it. */
  parentCall?: string;
  agent: string;
  name?: string;
  prompt: string;
  model?: string;
  workspace: string;
  by: Author;
  /** These two count for a root. Any other task has its parent's. */
  account?: string;
  private?: boolean;
};
