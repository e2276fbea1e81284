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
  ...internal({ source: z.string(), keyVariable: z.string().nullable() }),
});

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

/** What the server has to offer, for the first screen and for Settings. It contains no key. */
export const Setup = z.object({
  defaultModel: z.string().nullable(),
  providers: z.array(Provider),
  mcpServers: z.array(z.object({ name: z.string(), ...internal({ source: z.string() }) })),
  problems: z.array(Problem),
  workspaces: z.array(z.object({ path: z.string(), agents: z.array(OfferedAgent) })),
  ...internal({
    configFile: z.string(),
    envFile: z.string(),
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
