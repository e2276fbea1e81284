import { z } from "zod";
import { internal } from "./published";
import { TokenScope } from "./team";
import { Driver, Timestamp } from "./vocabulary";

const names = z.array(z.string());

/** A file that could not be loaded, which is `broken`, or a field in one that has no effect. */
const Problem = z.object({ file: z.string(), text: z.string(), broken: z.boolean() });
export type Problem = z.infer<typeof Problem>;

const Provider = z.object({
  name: z.string(),
  ready: z.boolean(),
  models: names,
  ...internal({
    source: z.string(),
    keyVariable: z.string().nullable(),
    /** Where its key comes from. */
    keyFrom: z.enum(["file", "environment"]).nullable(),
    address: z.string(),
    contextWindow: z.number().nullable(),
    /** Whether it is an OpenAI-compatible server, whose address the dashboard can change. */
    isServer: z.boolean(),
    /** Whether it has an entry in tiller.yaml. */
    isDeclared: z.boolean(),
    /** Changes when its address or its key does, which outdates a test of it. */
    revision: z.string(),
  }),
});
export type Provider = z.infer<typeof Provider>;

const OfferedAgent = z.object({
  name: z.string(),
  description: z.string(),
  ...internal({
    model: z.string().nullable(),
    tools: names,
    source: z.string(),
    external: z.boolean(),
    isolated: z.boolean(),
  }),
});

/** About the first of the workspaces. */
const DefaultWorkspace = z.object({
  /** Where it was chosen. With "none", it is the configuration's folder. */
  source: z.enum(["flag", "file", "none"]),
  /** Whether nobody chose it, and it is the folder of Tiller's own code, as in a fresh clone. */
  isTillersOwn: z.boolean(),
  /** Why the dashboard cannot choose another, if it cannot. */
  whyFixed: z.string().nullable(),
});
export type DefaultWorkspace = z.infer<typeof DefaultWorkspace>;

/** What the server has to offer, for the first screen and for Settings. It contains no key. */
export const Setup = z.object({
  defaultModel: z.string().nullable(),
  providers: z.array(Provider),
  mcpServers: z.array(z.object({ name: z.string(), ...internal({ source: z.string(), revision: z.string() }) })),
  problems: z.array(Problem),
  workspaces: z.array(z.object({ path: z.string(), agents: z.array(OfferedAgent) })),
  ...internal({
    configFile: z.string(),
    configFileExists: z.boolean(),
    envFile: z.string(),
    /** The providers that a key would add. */
    otherProviders: z.array(Provider),
    defaultWorkspace: DefaultWorkspace,
    permissions: z.object({ allow: names, deny: names }),
    /** Only the hostname and port of each, since the rest of its address may be a secret. */
    webhooks: names,
    /** The presets for ACP agents, and gptme's log folder. */
    otherAgents: z.array(z.object({ title: z.string(), found: z.boolean(), detail: z.string() })),
  }),
});
export type Setup = z.infer<typeof Setup>;

/** What the dashboard says of one driver's tasks. */
export const DriverInfo = Driver.pick({ name: true, runsOn: true }).extend({
  runBy: z.string().optional(),
  whyNoMessages: z.string().optional(),
});
export type DriverInfo = z.infer<typeof DriverInfo>;

export const ApiToken = z.object({
  id: z.string(),
  name: z.string(),
  scope: TokenScope,
  start: z.string(),
  by: z.string().describe("The name of its maker, whom it acts as"),
  createdAt: Timestamp,
  usedAt: Timestamp.nullable(),
});
export type ApiToken = z.infer<typeof ApiToken>;

/** How one notification went. `to` is the hostname and port of a webhook or a push service. */
export const Delivery = z.object({ to: z.string(), error: z.string().nullable() });
export type Delivery = z.infer<typeof Delivery>;
