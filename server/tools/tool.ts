import { z } from "zod";
import type { CallResult, Work } from "@/server/core/commands";
import { parse } from "@/server/core/inputs";
import type { Scope } from "@/server/core/ports";
import type { Result } from "@/server/core/refusal";
import type { OpenCall } from "@/server/core/state";
import type { Agent, Proposal, ToolSpec } from "@/server/core/vocabulary";

/** A refusal or failure whose message is meant for the model. It becomes the call's result. */
export class ToolError extends Error {}

export type ActionContext = { workspace: string; signal: AbortSignal };

/** A tool that reaches outside Tiller. */
export type Action<Input = Record<string, unknown>> = {
  /**
   * - `reads`: needs no approval, and is run again after a crash.
   * - `writes`: changes the workspace, so it needs approval and runs in order.
   * - `external`: may do anything, so it needs approval.
   */
  effect: "reads" | "writes" | "external";
  /** What an approval shows. By default, the input. */
  propose?: (input: Input, context: ActionContext) => Promise<Omit<Proposal, "tool">>;
  run: (input: Input, context: ActionContext) => Promise<string | CallResult>;
};

export type MoveContext = { scope: Scope; call: OpenCall; agent: Agent };

/** How a move leaves its call: with a result, or waiting for an answer or for other tasks. */
export type Settlement = string | CallResult | Extract<Work, { type: "ask" | "awaitTasks" }>;

/** A tool that acts on the run. Its effect and its result are one commit, so it happens exactly once. */
export type Move<Input = Record<string, unknown>> = {
  effect: "run";
  act: (input: Input, context: MoveContext) => Promise<Settlement>;
};

export type Tool = ToolSpec & (Action | Move);

type Definition<Input> = { name: string; description: string; input: z.ZodType<Input> };

export function defineAction<Input>({ input, propose, run, ...rest }: Definition<Input> & Action<Input>): Tool {
  return {
    ...rest,
    inputSchema: jsonSchemaOf(input),
    propose: propose && (async (raw, context) => propose(checked(input, raw), context)),
    run: async (raw, context) => run(checked(input, raw), context),
  };
}

export function defineMove<Input>({ input, act, ...rest }: Definition<Input> & Omit<Move<Input>, "effect">): Tool {
  return {
    ...rest,
    effect: "run",
    inputSchema: jsonSchemaOf(input),
    act: async (raw, context) => act(checked(input, raw), context),
  };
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

/** Models write null for a parameter that they leave out. */
function checked<Input>(schema: z.ZodType<Input>, raw: Record<string, unknown>): Input {
  const parsed = parse(schema, Object.fromEntries(Object.entries(raw).filter(([, value]) => value !== null)));
  if (parsed.error) throw new ToolError(`Invalid arguments. ${parsed.error.message}`);
  return parsed.value;
}
