import { join } from "node:path";
import type { ScriptedCall } from "./model";
import { ROOT } from "./process";
import type { RigOptions } from "./rig";

/** Agents for `tiller.yaml` that run the small ACP agent, each with its traits. */
export const acpAgents =
  (agents: Record<string, string[]>, fields: object = {}): RigOptions["moreAgents"] =>
  (urls) =>
    Object.entries(agents).map(([name, traits]) => ({
      name,
      acp: {
        command: process.execPath,
        args: [join(ROOT, "test/support/acp-agent.js"), ...urls, ...traits],
        ...fields,
      },
    }));

/** Has that agent send these session updates, for its own session or another. */
export const updates = (list: object[], session?: string): ScriptedCall => ["updates", { updates: list, session }];

export const chunk = (text: string) => ({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });

export const subagent = (sessionId: string, state: string) => ({
  sessionUpdate: "subagent_update",
  sessionId,
  title: "Look around",
  state: { state },
});

export const form = (message: string, properties: object): ScriptedCall => [
  "request",
  { method: "elicitation/create", params: { mode: "form", message, requestedSchema: { type: "object", properties } } },
];
