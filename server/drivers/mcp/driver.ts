import { defineDriver } from "@/server/drivers/definition";
import { McpSessions } from "./sessions";

/** A client of Tiller's MCP endpoint, whose task is the parent of the subagents that it starts. */
export const mcpDriver = defineDriver({
  name: "mcp",
  runsOn: "elsewhere",
  survivesRestart: true,
  tiedToHost: false,
  answersSubagents: true,
  runBy: "An MCP client. Its steps are the calls that it has made here",
  whyNoMessages: "This stands for an MCP client. You can steer the subagents that it starts.",
  create: (deps) => new McpSessions(deps),
});
