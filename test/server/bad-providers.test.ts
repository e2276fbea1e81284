import type { ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { Gate } from "@/test/support/gate";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  env: { NODE_OPTIONS: "--max-old-space-size=400" },
  agents: [
    { name: "plain", max_retries: 0 },
    { name: "stuck", tools: ["mute__*"] },
  ],
  config: () => ({ mcp_servers: { mute: { command: process.execPath, args: ["-e", "process.stdin.resume()"] } } }),
});

const plain = { agent: "plain" };

function* forever(text: string) {
  while (true) yield text;
}

test.each<[string, (response: ServerResponse) => unknown, RegExp]>([
  ["a web page", (response) => response.end("<html>Sign in to the Wi-Fi</html>"), /gave no reply/],
  ["bytes that are not text", (response) => response.end(Buffer.alloc(4096, 0xff)), /gave no reply/],
  ["events that are not JSON", (response) => response.end("data: {oops\n\n"), /JSON/],
  [
    "JSON of another shape",
    (response) => response.end('data: {"choices": 7}\n\n'),
    /not in this provider type's format/,
  ],
  [
    "a proxy's error page",
    (response) => response.writeHead(502).end("<h1>Upstream is down</h1>"),
    /answered 502.*Upstream is down/,
  ],
  ["a redirect", (response) => response.writeHead(307, { location: "/elsewhere" }).end(), /answered 307/],
  ["no content", (response) => response.writeHead(204).end(), /gave no reply/],
  [
    "a line that never ends",
    (response) => Readable.from(forever("x".repeat(65_536))).pipe(response),
    /over the limit of 64 MiB|exceeded max buffer size/,
  ],
  [
    "text that never ends",
    (response) =>
      Readable.from(forever(`data: {"choices":[{"delta":{"content":"${"x".repeat(60_000)}"}}]}\n\n`)).pipe(response),
    /over the limit/,
  ],
])("a provider that sends %s fails that task alone, with a reason", async (_, raw, reason) => {
  const task = await rig.start([{ raw }], plain);
  expect((await task.reach("failed")).error).toMatch(reason);
  await (await rig.start([], plain)).reach("completed");
});

test("a provider or an MCP server that never answers holds up no other task, and can be cancelled", async () => {
  const hung = [await rig.start([{ raw: () => new Gate().pass() }], plain), await rig.start([], { agent: "stuck" })];
  await hung[0]?.request(1);
  await (await rig.start([], plain)).reach("completed");
  for (const task of hung) {
    await task.control("cancel");
    await task.reach("cancelled");
  }
});
