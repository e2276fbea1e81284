import type { z } from "zod";
import type { AttachmentsPort } from "@/server/core/attachments";
import type { SubagentChangesPort } from "@/server/core/changes";
import type { CallResult, DriverCommand } from "@/server/core/commands";
import type { Scope, TaskPort } from "@/server/core/ports";
import type { Proposal } from "@/server/core/questions";
import type { Result } from "@/server/core/refusal";
import type { OpenCall } from "@/server/core/state";
import type { Agent, ToolSpec } from "@/server/core/vocabulary";
import type { McpSignIns } from "./mcp/oauth/sign-ins";
import { ToolParameters } from "./parameters";
import type { BackgroundPort } from "./shell/background-port";
import type { MayWrite } from "./shell/sandbox-paths";
import type { Shell } from "./shell/shell";
import type { Describe } from "./situation";
import { ToolError } from "./tool-error";
import type { WebPages } from "./web/pages";
import type { FileAccess } from "./workspace/file-access";
import type { KnownFiles } from "./workspace/known-files";

/** The parts of the server that an action can use. */
export type ToolServices = {
  /** Checks each path that a model names, and masks secrets in what is read. */
  fileAccess: FileAccess;
  shell: Shell;
  background: BackgroundPort;
  webPages: WebPages;
  mcpSignIns: McpSignIns;
  attachments: AttachmentsPort;
  subagentChanges: SubagentChangesPort;
};

export type ActionContext = ToolServices & {
  /** The task that makes the call. */
  task: Pick<TaskPort, "state" | "transact">;
  /** The call's position in its reply. */
  call: number;
  /** The real path of the folder that the task works in. */
  workspace: string;
  signal: AbortSignal;
  /** The most that the model has room to read of this call's result. */
  resultBytes: number;
  files: KnownFiles;
  /** The `detail` of the proposal that a person allowed. A call that a rule allows has none. */
  approved?: string;
  /**
   * What a sandboxed command may write besides its `/tmp`: nothing, the folder without the `.git` of a person's
   * repository, or all of the folder. It follows from what allowed the call.
   */
  mayWrite: MayWrite;
  showOutput: (tail: string) => void;
};

export type Assessment = Pick<Proposal, "subject" | "unsandboxed" | "reason" | "why" | "contained"> & {
  /** Takes the place of the rules that allow calls. A rule that denies the call still wins. */
  approval?: "always" | "never";
};

/** A tool that acts outside Tiller: on the workspace, or through an MCP server. */
export type Action<Input = Record<string, unknown>> = {
  /**
   * - `reads`: needs no approval, and is run again after a crash.
   * - `writes`: changes the workspace, so it needs approval, and runs in order with the calls that use it.
   * - `external`: may do anything, so it needs approval.
   */
  effect: "reads" | "writes" | "external";
  /**
   * Returns the real paths of the only files that a call changes, so that its checkpoints look at no others. A tool
   * that `writes` and has no such list gets checkpoints of the whole folder.
   */
  changesOnly?: (input: Input, context: ActionContext) => Promise<string[]>;
  /** An `external` tool that runs on this machine, and so gets checkpoints of the whole folder too. */
  mayWriteFiles?: boolean;
  /** Returns the call's subject, such as its path or command, which permission rules are matched against. */
  assess?: (input: Input, context: ActionContext) => Promise<Assessment>;
  /** Returns what a person is shown when asked to approve the call. By default that is the input. */
  propose?: (input: Input, context: ActionContext) => Promise<Pick<Proposal, "format" | "detail">>;
  run: (input: Input, context: ActionContext) => Promise<string | CallResult>;
};

export type RunToolContext = {
  scope: Scope;
  call: OpenCall;
  agent: Agent;
  /** The names of the tools that the task was offered. */
  offered: string[];
  /** The most that the model has room to read of this call's result. */
  resultBytes: number;
  /** The end of the task's conversation, as text. */
  recentContext: () => string;
};

/** How a run tool leaves its call: with a result, or waiting for an answer or for other tasks. */
export type Settlement = string | CallResult | Extract<DriverCommand, { type: "ask" | "awaitTasks" }>;

/** A tool that acts on the run. Its effect and its result are one commit, so it happens exactly once. */
export type RunTool<Input = Record<string, unknown>> = {
  effect: "run";
  act: (input: Input, context: RunToolContext) => Promise<Settlement>;
};

export type Tool = ToolSpec & { describe?: Describe } & (Action | RunTool);

type Definition<Input> = { name: string; description: string; describe?: Describe; input: z.ZodType<Input> };

/** Defines a tool that acts outside Tiller. Its arguments are validated against `input`. List it in `built-in.ts`. */
export function defineAction<Input>({
  input,
  changesOnly,
  assess,
  propose,
  run,
  ...rest
}: Definition<Input> & Action<Input>): Tool {
  const parameters = new ToolParameters(input);
  return {
    ...rest,
    inputSchema: parameters.jsonSchema,
    changesOnly: changesOnly && (async (raw, context) => changesOnly(valid(parameters.read(raw)), context)),
    assess: assess && (async (raw, context) => assess(valid(parameters.read(raw)), context)),
    propose: propose && (async (raw, context) => propose(valid(parameters.read(raw)), context)),
    run: async (raw, context) => run(valid(parameters.read(raw)), context),
  };
}

export function defineRunTool<Input>({
  input,
  act,
  ...rest
}: Definition<Input> & Omit<RunTool<Input>, "effect">): ToolSpec & RunTool {
  const parameters = new ToolParameters(input);
  return {
    ...rest,
    effect: "run",
    inputSchema: parameters.jsonSchema,
    // A call that is resuming after a wait was validated when it began, perhaps by an earlier version of Tiller, so an
    // unknown parameter must not fail it now.
    act: async (raw, context) =>
      act(valid(parameters.read(raw, { allowUnknown: Boolean(context.call.woken) })), context),
  };
}

/**
 * Calls a run tool, and returns the command that records its outcome. A `ToolError` becomes the call's result. Any
 * other error is thrown on, so that the transaction commits none of the tool's work.
 */
export async function settle(
  tool: RunTool,
  input: Record<string, unknown>,
  context: RunToolContext,
): Promise<Extract<DriverCommand, { type: "ask" | "awaitTasks" | "finishCall" }>> {
  const settlement = await tool.act(input, context).catch((error: unknown): CallResult => {
    if (error instanceof ToolError) return { outcome: "error", output: error.message };
    throw error;
  });
  const result = typeof settlement === "string" ? ({ outcome: "ok", output: settlement } as const) : settlement;
  return "type" in result ? result : { type: "finishCall", call: context.call.index, ...result };
}

/** Returns a result's value, or throws its refusal as a `ToolError`, which becomes the call's result. */
export function must<T>(result: Result<T>): T {
  if (result.error) throw new ToolError(result.error.message);
  return result.value;
}

function valid<Input>(read: Result<Input>): Input {
  if (read.error) throw new ToolError(`Invalid arguments. ${read.error.message}`);
  return read.value;
}
