import { z } from "zod";
import type { CallResult, Work } from "@/server/core/commands";
import { parse } from "@/server/core/inputs";
import type { Scope } from "@/server/core/ports";
import type { Result } from "@/server/core/refusal";
import type { OpenCall } from "@/server/core/state";
import type { Agent, Proposal, ToolSpec } from "@/server/core/vocabulary";
import type { KnownFiles } from "./workspace/known-files";

/** A refusal or failure whose message is meant for the model. It becomes the call's result. */
export class ToolError extends Error {}

export type ActionContext = {
  /** The real path of the folder that the task works in. */
  workspace: string;
  signal: AbortSignal;
  /** The most that the model has room to read of this call's result. */
  resultBytes: number;
  files: KnownFiles;
  showOutput: (tail: string) => void;
};

/** A tool that reaches outside Tiller. */
export type Action<Input = Record<string, unknown>> = {
  /**
   * - `reads`: needs no approval, and is run again after a crash.
   * - `writes`: changes the workspace, so it needs approval and runs in order.
   * - `external`: may do anything, so it needs approval.
   */
  effect: "reads" | "writes" | "external";
  /** What rules are matched against. */
  assess?: (input: Input, context: ActionContext) => Promise<Pick<Proposal, "subject" | "unsandboxed">>;
  /** What an approval shows. By default, the input. */
  propose?: (input: Input, context: ActionContext) => Promise<Pick<Proposal, "format" | "detail">>;
  run: (input: Input, context: ActionContext) => Promise<string | CallResult>;
};

export type MoveContext = {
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

/** How a move leaves its call: with a result, or waiting for an answer or for other tasks. */
export type Settlement = string | CallResult | Extract<Work, { type: "ask" | "awaitTasks" }>;

/** A tool that acts on the run. Its effect and its result are one commit, so it happens exactly once. */
export type Move<Input = Record<string, unknown>> = {
  effect: "run";
  act: (input: Input, context: MoveContext) => Promise<Settlement>;
};

export type Tool = ToolSpec & (Action | Move);

type Definition<Input> = { name: string; description: string; input: z.ZodType<Input> };

export function defineAction<Input>({ input, assess, propose, run, ...rest }: Definition<Input> & Action<Input>): Tool {
  return {
    ...rest,
    inputSchema: jsonSchemaOf(input),
    assess: assess && (async (raw, context) => assess(checked(input, raw), context)),
    propose: propose && (async (raw, context) => propose(checked(input, raw), context)),
    run: async (raw, context) => run(checked(input, raw), context),
  };
}

export function defineMove<Input>({
  input,
  act,
  ...rest
}: Definition<Input> & Omit<Move<Input>, "effect">): ToolSpec & Move {
  return {
    ...rest,
    effect: "run",
    inputSchema: jsonSchemaOf(input),
    act: async (raw, context) => act(checked(input, raw), context),
  };
}

/** Makes a move, and gives what to record of its call. Anything but a refusal is an outage, which must not commit half of it. */
export async function settle(
  move: Move,
  input: Record<string, unknown>,
  context: MoveContext,
): Promise<Extract<Work, { type: "ask" | "awaitTasks" | "finishCall" }>> {
  const settlement = await move.act(input, context).catch((error: unknown): CallResult => {
    if (error instanceof ToolError) return { outcome: "error", output: error.message };
    throw error;
  });
  const result = typeof settlement === "string" ? ({ outcome: "ok", output: settlement } as const) : settlement;
  return "type" in result ? result : { type: "finishCall", call: context.call.index, ...result };
}

/** The value of a result. A refusal becomes the call's result. */
export function must<T>(result: Result<T>): T {
  if (result.error) throw new ToolError(result.error.message);
  return result.value;
}

function jsonSchemaOf(schema: z.ZodType): ToolSpec["inputSchema"] {
  const { $schema: _, ...json } = z.toJSONSchema(schema, {
    io: "input",
    target: "draft-7",
    // Local servers compile a schema to a grammar, and fail on patterns and bounds that Tiller checks anyway.
    override: ({ jsonSchema }) => {
      for (const key of ["pattern", "maximum", "maxLength", "maxItems", "propertyNames"]) delete jsonSchema[key];
    },
  });
  return json;
}

/** Models write null for a parameter that they leave out, also in the items of a list. */
function withoutNulls(input: object): object {
  const inList = (item: unknown) => (typeof item === "object" && item !== null ? withoutNulls(item) : item);
  const given = Object.entries(input).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([name, value]) => [name, Array.isArray(value) ? value.map(inList) : value]));
}

function checked<Input>(schema: z.ZodType<Input>, raw: Record<string, unknown>): Input {
  const parsed = parse(schema, withoutNulls(raw));
  if (parsed.error) throw new ToolError(`Invalid arguments. ${parsed.error.message}`);
  return parsed.value;
}
