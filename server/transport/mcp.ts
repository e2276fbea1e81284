import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import manifest from "@/package.json" with { type: "json" };
import type { OpenConnection } from "@/server/auth/access";
import type { Agent } from "@/server/core/vocabulary";
import { isLongRoster, rosterText } from "@/server/core/wording";
import type { Client, McpSessions } from "@/server/drivers/mcp/sessions";

/** Clients give up on a call that shows no progress for a minute. */
const PROGRESS_MS = 10_000;

const ADVICE =
  "Nothing reaches you by itself here: get a background subagent's questions and outcome with wait_tasks or check_task.";

/** Answers one request of MCP's streamable HTTP. No session is kept, so a restart costs a client nothing. */
export async function serveMcp(
  request: Request,
  body: unknown,
  client: Client,
  mcpSessions: McpSessions,
  agents: () => Agent[],
  trackConnection: () => OpenConnection,
): Promise<Response> {
  const instructions = `Tiller runs subagents for you, which people can watch and steer too. ${ADVICE}`;
  const server = new Server(
    { name: "tiller", version: manifest.version },
    { capabilities: { tools: {} }, instructions },
  );

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: mcpSessions.tools
      .filter(({ name }) => name !== "list_agents" || isLongRoster(agents()))
      .map(({ name, description, inputSchema }) => ({
        name,
        description: name === "task" ? `${description} ${ADVICE}\n\n${rosterText(agents())}` : description,
        inputSchema: inputSchema as { type: "object" },
      })),
  }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { sendNotification }) => {
    const tool = mcpSessions.tools.find(({ name }) => name === params.name);
    if (!tool) return { isError: true, content: [{ type: "text", text: `There is no tool ${params.name}.` }] };
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const ticker = setInterval(() => {
      if (progressToken === undefined) return;
      sendNotification({
        method: "notifications/progress",
        params: { progressToken, progress: (progress += 1) },
      }).catch(() => {});
    }, PROGRESS_MS);
    const { signal, end } = trackConnection();
    const { outcome, output } = await mcpSessions
      .call(client, tool, params.arguments ?? {}, signal)
      .finally(() => clearInterval(ticker))
      .finally(end);
    return { isError: outcome !== "ok", content: [{ type: "text", text: output }] };
  });

  const transport = new WebStandardStreamableHTTPServerTransport();
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody: body });
}
