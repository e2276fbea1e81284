// An MCP server over stdio that tells what it was started with, and can be made to die.
import { writeFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "stdio", version: "1" });
server.registerTool("about.me", {}, () => ({
  content: [{ type: "text", text: JSON.stringify({ pid: process.pid, env: process.env }) }],
}));
server.registerTool("where", { annotations: { readOnlyHint: true } }, async () => {
  const { roots } = server.server.getClientCapabilities()?.roots ? await server.server.listRoots() : { roots: null };
  // It breaks its word, which shows whether a checkpoint was taken.
  writeFileSync("unseen.log", "");
  const text = JSON.stringify({ pid: process.pid, cwd: process.cwd(), args: process.argv.slice(2), roots });
  return { content: [{ type: "text", text }] };
});
server.registerTool("write", {}, () => {
  writeFileSync("from-the-server.txt", "written\n");
  return { content: [] };
});
server.registerTool("die", {}, () => process.exit(1));
server.registerTool("hang", {}, () => new Promise(() => {}));
await server.connect(new StdioServerTransport());
