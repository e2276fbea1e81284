import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";
import { Gate } from "./gate";
import { listen } from "./http";
import type { ScriptedCall } from "./model";

/** An MCP server over HTTP whose calls wait at gates. `lab__work` is allowed by rule, and `lab__deploy` needs approval. */
export class GatedMcpServer {
  private readonly gates = new Map<string, { gate: Gate; output: string; images: Buffer[] }>();

  readonly server = listen(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const mcp = new McpServer({ name: "lab", version: "1" });
    for (const name of ["work", "deploy"]) {
      mcp.registerTool(name, { inputSchema: { gate: z.string() } }, async (input) => {
        const known = this.gates.get(input.gate);
        await known?.gate.pass();
        const images = (known?.images ?? []).map((image) => ({
          type: "image" as const,
          mimeType: "image/png",
          data: image.toString("base64"),
        }));
        return { content: [{ type: "text", text: known?.output ?? "" }, ...images] };
      });
    }
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await mcp.connect(transport);
    return transport.handleRequest(request, response);
  });

  /** A call that waits until it is opened, and then gives the output and any `images`. */
  gate(
    output = "The tool's output.",
    tool: "work" | "deploy" = "work",
  ): Gate & { call: ScriptedCall; images: Buffer[] } {
    const images: Buffer[] = [];
    const name = `gate${this.gates.size}`;
    const gate = Object.assign(new Gate(), { call: [`lab__${tool}`, { gate: name }] satisfies ScriptedCall, images });
    this.gates.set(name, { gate, output, images });
    return gate;
  }

  arrivalsAt(name: string): number {
    return this.gates.get(name)?.gate.arrivals ?? 0;
  }

  /** A call that needs approval, and then runs straight through. */
  deploy(): Gate & { call: ScriptedCall } {
    const gate = this.gate("Deployed.", "deploy");
    gate.open();
    return gate;
  }
}
