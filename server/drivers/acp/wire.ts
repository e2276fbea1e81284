import { z } from "zod";

// What Tiller reads of ACP. Versions 1 and 2 are read as one, and a field in a shape that it does not know is left out.

const maybe = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
const text = maybe(z.string());
const number = maybe(z.number().min(0));
const present = maybe(z.object({}));

const Block = z.object({ type: z.string(), text, uri: text });
const Blocks = maybe(z.union([Block.transform((block) => [block]), z.array(Block)]));

export const textIn = (blocks: z.infer<typeof Blocks>): string =>
  (blocks ?? []).map((block) => block.text ?? `[${block.uri ?? block.type}]`).join("");

const CallContent = z.object({
  type: z.string(),
  content: Blocks,
  terminalId: text,
  path: text,
  oldText: text,
  newText: text,
  patch: maybe(z.object({ text: z.string() })),
});

export const ToolCall = z.object({
  toolCallId: z.string().min(1).max(500),
  name: text,
  title: text,
  kind: text,
  status: text,
  content: maybe(z.array(CallContent)),
  locations: maybe(z.array(z.object({ path: z.string() }))),
  rawInput: z.unknown().optional(),
  rawOutput: z.unknown().optional(),
});
export type ToolCall = z.infer<typeof ToolCall>;

/** How a turn ended: the reply to a prompt in version 1, and the idle state in version 2. */
export const TurnEnd = z.object({
  stopReason: text,
  error: maybe(z.object({ code: maybe(z.number()), message: z.string(), data: z.unknown().optional() })),
  usage: maybe(
    z.object({ inputTokens: number, outputTokens: number, cachedReadTokens: number, cachedWriteTokens: number }),
  ),
});
export type TurnEnd = z.infer<typeof TurnEnd>;

const State = TurnEnd.extend({ state: z.string() });

const Entries = z.array(
  z.object({
    content: z.string(),
    status: z.enum(["pending", "in_progress", "completed", "cancelled"]).catch("pending"),
  }),
);

const Value = z.object({ value: text, name: text, description: text });

const ConfigOption = z.object({
  id: text,
  configId: text,
  name: text,
  category: text,
  currentValue: maybe(z.union([z.string(), z.boolean()])),
  /** Values, or groups of them. */
  options: maybe(z.array(Value.extend({ options: maybe(z.array(Value)) }))),
});
export type ConfigOption = z.infer<typeof ConfigOption>;

const Options = maybe(z.array(ConfigOption));

const kind = <const K extends string[]>(...kinds: K) => ({ sessionUpdate: z.literal(kinds) });

const Update = z.discriminatedUnion("sessionUpdate", [
  z.object({ ...kind("agent_message_chunk", "agent_thought_chunk"), content: Blocks, messageId: text }),
  z.object({ ...kind("agent_message", "agent_thought"), content: Blocks, messageId: text }),
  z.object({ ...kind("user_message", "user_message_chunk"), content: Blocks }),
  z.object({ ...kind("session_message"), content: Blocks, recipientSessionId: text }),
  ToolCall.extend(kind("tool_call", "tool_call_update")),
  z.object({ ...kind("tool_call_content_chunk"), toolCallId: z.string(), content: CallContent }),
  z.object({ ...kind("terminal_update"), terminalId: z.string(), output: maybe(z.object({ data: z.string() })) }),
  z.object({ ...kind("terminal_output_chunk"), terminalId: z.string(), data: z.string() }),
  z.object({ ...kind("plan"), entries: Entries }),
  z.object({ ...kind("plan_update"), plan: z.object({ entries: Entries }) }),
  z.object({
    ...kind("usage_update"),
    used: number,
    size: number,
    cost: maybe(z.object({ amount: z.number().min(0), currency: z.literal("USD") })),
  }),
  z.object({ ...kind("config_option_update"), configOptions: Options }),
  z.object({ ...kind("current_mode_update"), currentModeId: z.string() }),
  State.extend(kind("state_update")),
  z.object({ ...kind("subagent_update"), sessionId: z.string(), title: text, description: text, state: maybe(State) }),
]);
export type Update = z.infer<typeof Update>;

export const Notification = z.object({
  sessionId: z.string(),
  update: Update,
  _meta: maybe(z.object({ source: text })),
});
export type Notification = z.infer<typeof Notification>;

export const PermissionRequest = z.object({
  sessionId: z.string(),
  title: text,
  toolCall: maybe(ToolCall),
  subject: maybe(z.object({ toolCall: maybe(ToolCall), toolCallId: text, command: text })),
  options: z.array(z.object({ optionId: z.string(), name: z.string(), kind: z.string() })),
});
export type PermissionRequest = z.infer<typeof PermissionRequest>;

const Choices = {
  enum: maybe(z.array(z.string())),
  oneOf: maybe(z.array(z.object({ const: z.string(), title: text }))),
  anyOf: maybe(z.array(z.object({ const: z.string(), title: text }))),
};

const FormField = z.object({ type: text, title: text, description: text, ...Choices, items: maybe(z.object(Choices)) });
export type FormField = z.infer<typeof FormField>;

export const Elicitation = z.object({
  sessionId: text,
  message: z.string(),
  requestedSchema: maybe(
    z.object({ properties: z.record(z.string(), FormField), required: maybe(z.array(z.string())) }),
  ),
});
export type Elicitation = z.infer<typeof Elicitation>;

const Meta = maybe(z.object({ steering: maybe(z.object({ supported: maybe(z.boolean()) })) }));
const Info = maybe(z.object({ name: z.string() }));

export const InitializeReply = z
  .object({
    protocolVersion: z.number(),
    info: Info,
    agentInfo: Info,
    _meta: Meta,
    capabilities: maybe(z.object({ session: maybe(z.object({ prompt: maybe(z.object({ image: present })) })) })),
    agentCapabilities: maybe(
      z.object({
        loadSession: maybe(z.boolean()),
        promptCapabilities: maybe(z.object({ image: maybe(z.boolean()) })),
        sessionCapabilities: maybe(z.object({ resume: present })),
        _meta: Meta,
      }),
    ),
  })
  .transform(({ protocolVersion, info, agentInfo, _meta, capabilities, agentCapabilities: can }) => {
    // Some version 1 agents echo whichever version they are offered.
    const v2 = protocolVersion === 2 && info !== undefined && can === undefined;
    return {
      v2,
      name: (info ?? agentInfo)?.name ?? "",
      steering: (_meta?.steering ?? can?._meta?.steering)?.supported === true,
      takesImages: can?.promptCapabilities?.image === true || capabilities?.session?.prompt?.image !== undefined,
      loads: can?.loadSession === true,
      resumes: v2 || can?.sessionCapabilities?.resume !== undefined,
    };
  });
export type InitializeReply = z.infer<typeof InitializeReply>;

const Described = { name: text, description: text };

/** The reply to opening a session, or to setting an option. `modes` and `models` are older than `configOptions`. */
export const SessionReply = z
  .object({
    sessionId: text,
    configOptions: Options,
    modes: maybe(
      z.object({
        currentModeId: z.string(),
        availableModes: maybe(z.array(z.object({ id: z.string(), ...Described }))),
      }),
    ),
    models: maybe(
      z.object({
        currentModelId: z.string(),
        availableModels: maybe(z.array(z.object({ modelId: z.string(), ...Described }))),
      }),
    ),
  })
  .catch({});
export type SessionReply = z.infer<typeof SessionReply>;
