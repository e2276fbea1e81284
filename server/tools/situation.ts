import type { Config } from "@/server/config/load";
import type { Assignment } from "@/server/core/vocabulary";
import type { Shell } from "./shell/shell";

/** How things stand for a task when it is offered its tools. */
export type Situation = {
  config: Config;
  assignment: Assignment;
  /** Where the task works. It is a checkout if it differs from `assignment.workspace`. */
  folder: string;
  shell: Shell;
};

/**
 * Returns the sentences that follow a tool's `description`, for what depends on the situation. They are stored with the
 * task and never change, so they must hold in every approvals mode.
 */
export type Describe = (situation: Situation) => string | Promise<string>;
