// An MCP server over stdio that tells what it was started with, and can be made to die.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "stdio", version: "1" });
server.registerTool("about.me", {}, () => ({
  content: [{ type: "text", text: JSON.stringify({ pid: process.pid, env: process.env }) }],
}));
server.registerTool("die", {}, () => process.exit(1));
server.registerTool("hang", {}, () => new Promise(() => {}));
await server.connect(new StdioServerTransport());
