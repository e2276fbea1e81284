import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Gate } from "@/test/support/gate";
import { listen } from "@/test/support/http";
import type { Reply } from "@/test/support/model";
import { noopCall, type ScriptedTask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";
import { upstreamRefusal } from "@/test/support/wire/vendors";

const EITHER = {
  type: "object" as const,
  anyOf: [
    { properties: { id: { type: "integer" } }, required: ["id"] },
    { properties: { title: { type: "string" } }, required: ["title"] },
  ],
};

const wiki = await listen(async (request, response) => {
  if (request.method !== "POST") return response.writeHead(405).end();
  const mcp = new McpServer({ name: "wiki", version: "1" }, { capabilities: { tools: {} } });
  mcp.server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [{ name: "find", inputSchema: EITHER }] }));
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  await mcp.connect(transport);
  return transport.handleRequest(request, response);
});
afterAll(() => wiki.close());

const compatible = (base_url: string) => ({ type: "openai-compatible", base_url });

const rig = sharedRig({
  agents: [{ name: "reader", tools: ["wiki__*"] }],
  config: (url) => ({
    providers: {
      test: compatible(url),
      ...Object.fromEntries(["anthropic", "openai", "google"].map((type) => [type, { type, base_url: url }])),
      ...Object.fromEntries(
        ["groq", "mistral", "deepseek", "gateway", "ollama"].map((name) => [
          `via-${name}`,
          compatible(`${url}/as/${name}`),
        ]),
      ),
      openrouter: { ...compatible(`${url}/as/gateway`), reasoning: "high" },
      unverified: { type: "openai", base_url: `${url}/as/unverified` },
      gemma: { type: "google", base_url: `${url}/as/gemma` },
      terse: { type: "anthropic", base_url: `${url}/as/terse` },
    },
    mcp_servers: { wiki: { url: wiki.url } },
  }),
});

/** A task that reasons and calls a tool, and gets a message straight after the result. */
async function steered(model: string): Promise<ScriptedTask> {
  const gate = new Gate();
  const script = [
    { reasoning: "Look first.", calls: [noopCall], gate },
    { reasoning: "Once more.", calls: [noopCall] },
  ];
  const task = await rig.start(script, { model });
  await task.request(1);
  await task.send("Be brief.");
  gate.open();
  await task.reach("completed");
  return task;
}

async function refusalsDuring(work: () => Promise<unknown>): Promise<number> {
  const before = rig.model.vendorRefusals.length;
  await work();
  return rig.model.vendorRefusals.length - before;
}

const warningsOf = async (task: ScriptedTask) =>
  (await task.events()).flatMap((event) => (event.type === "warning.reported" ? event.text : []));

describe("a reply that the provider broke off is tried again", () => {
  test.each([
    ...["UNEXPECTED_TOOL_CALL", "MISSING_THOUGHT_SIGNATURE", "MALFORMED_RESPONSE", "OTHER"].map((finish) => [
      "google:gemini-3-pro-preview",
      finish,
    ]),
    ...["error", "abort", "insufficient_system_resource"].map((finish) => ["test:scripted", finish]),
    ["google:gemini-3-pro-preview", "FINISH_REASON_UNSPECIFIED"],
    ["openrouter:any", "error"],
    ["openai:gpt-5", "interrupted"],
  ])("%s: %s", async (model, finish) => {
    const task = await rig.start([{ text: "I will", finish }, { calls: [noopCall], finish }, { text: "Whole." }], {
      model,
    });
    expect(await task.reach("completed")).toMatchObject({ result: "Whole.", step: 1 });
  });

  test("and fails the task in the end, with the reason", async () => {
    const task = await rig.start(() => ({ text: "I will", finish: "abort" }));
    expect(await task.reach("failed")).toMatchObject({
      result: null,
      error:
        "test:scripted gave no reply: It broke the reply off: abort. Tried 4 times. Retry, or change the task's model.",
    });
  });
});

test("model_length is a reply that was cut off, and eos is a whole one", async () => {
  const cut = await rig.start([{ text: "The answer is", finish: "model_length" }]);
  expect((await cut.reach("failed")).error).toContain("cut off");
  expect((await (await rig.start([{ text: "42.", finish: "eos" }])).reach("completed")).result).toBe("42.");
});

test.each([
  "anthropic:claude-sonnet-4-5",
  "openai:gpt-5",
  "google:gemini-3-pro-preview",
  "test:scripted",
  "openrouter:any",
])("%s: an empty reply, and one that only thinks, are followed by a new message", async (model) => {
  const task = await rig.start([{ text: [] }, { text: [], reasoning: "Hm, well." }, { text: "42." }], { model });
  expect(await task.reach("completed")).toMatchObject({ result: "42.", step: 3 });
  expect((await task.events()).filter(({ type }) => type === "request.failed")).toEqual([]);
});

test("OpenAI's commentary is no part of the result", async () => {
  const task = await rig.start([{ commentary: "Let me think.", text: "42." }], { model: "openai:gpt-5" });
  expect((await task.reach("completed")).result).toBe("42.");
});

test.each(["via-groq:any", "via-mistral:any", "unverified:gpt-5", "gemma:gemini-2.0-flash", "terse:any"])(
  "%s refuses part of a request, and is not sent that again",
  async (model) => {
    expect(await refusalsDuring(() => steered(model))).toBeGreaterThan(0);
    expect(await refusalsDuring(() => steered(model))).toBe(0);
  },
);

test.each([
  ["via-deepseek:deepseek-chat", 0],
  ["via-deepseek:alias", 1],
])("%s gets reasoning_content with every call, also an empty one", async (model, refusals) => {
  const task = rig.plan([{ calls: [noopCall] }, { reasoning: "Again.", calls: [noopCall] }]);
  const run = () => rig.ok("POST", "/tasks", { agent: "worker", prompt: task.prompt, model }).then(() => task.last());
  expect(await refusalsDuring(run)).toBe(refusals);
  const { messages } = (await task.last()).body as { messages: { reasoning_content?: string }[] };
  expect(messages.flatMap(({ reasoning_content }) => reasoning_content ?? [])).toEqual(["", "Again."]);
});

test("Gemma is sent no thinking budget", async () => {
  expect(await refusalsDuring(() => steered("gemma:gemma-4-31b-it"))).toBe(0);
});

test("another vendor's model in Anthropic's format has room for a long reply", async () => {
  expect((await (await rig.start([], { model: "anthropic:kimi-k2" })).last()).body.max_tokens).toBe(32_000);
});

describe.each(["openrouter", "via-gateway"])("%s", (provider) => {
  const model = `${provider}:google/gemini-9`;

  test("reasoning_details go back whole", async () => {
    const { body } = await (await steered(model)).last();
    expect(JSON.stringify(body.messages)).toMatch(/"reasoning_details":\[\{[^}]*"text":"Look first\."/);
  });

  test("only Claude is asked to cache", async () => {
    const claude = await rig.start([], { model: `${provider}:anthropic/claude-sonnet-5.5` });
    expect((await claude.last()).body.cache_control).toEqual({ type: "ephemeral" });
    expect((await (await rig.start([], { model })).last()).body).not.toHaveProperty("cache_control");
  });

  test("a failure gives the reason of the provider behind it", async () => {
    const task = await rig.start([{ refuse: upstreamRefusal(400, "Tools are not enabled here") }], { model });
    expect((await task.reach("failed")).error).toMatch(/answered 400: [^{]*Tools are not enabled here\.$/);
  });

  test("the cost that it reports is the cost, with the maker's bill for a key of one's own", async () => {
    const cost_details = { upstream_inference_cost: 0.25 };
    const script: Reply[] = [
      { reasoning: "Look first.", calls: [noopCall], usage: { cost: 0.25, cost_details } },
      { usage: { cost: 0.125, cost_details, is_byok: true } },
    ];
    expect((await (await rig.start(script, { model })).reach("completed")).usage.costUsd).toBe(0.625);
  });

  test("a stream that stops after a call is not a reply, and malformed arguments reach no tool", async () => {
    const call = { index: 0, id: "a", type: "function", function: { name: "list_files", arguments: "{}" } };
    const malformed: Reply = { reasoning: "Look first.", calls: [["list_files", '{"path": ']] };
    const task = await rig.start(
      [
        {
          raw: (response) =>
            response.end(`data: ${JSON.stringify({ choices: [{ delta: { tool_calls: [call] } }] })}\n\n`),
        },
        malformed,
        { ...malformed, reasoning: "Once more.", finish: "stop" },
      ],
      { model },
    );
    expect((await task.last()).results).toEqual(Array(2).fill(expect.stringContaining("not a JSON object")));
  });
});

test("OpenRouter takes a cost limit for a model with no price, and gets the reasoning effort", async () => {
  const script = [{ reasoning: "Look first.", calls: [noopCall], usage: { cost: 2 } }];
  const task = await rig.start(script, { model: "openrouter:new/model", limits: { maxCostUsd: 1 } });
  expect((await task.question()).text).toContain("$2.00");
  expect((await task.request(1)).body.reasoning).toEqual({ effort: "high" });
  await task.control("cancel");
});

test("a reported cost outranks a configured price", async () => {
  expect((await (await rig.start([{ usage: { cost: 0.5 } }])).reach("completed")).usage.costUsd).toBe(0.5);
});

test.each(["anthropic:claude-sonnet-4-5", "openai:gpt-5"])(
  "%s takes a tool whose schema is a choice at its top",
  async (model) => {
    const { body } = await (await rig.start([], { agent: "reader", model })).last();
    expect(JSON.stringify(body.tools)).toContain('"properties":{"id":{"type":"integer"},"title":{"type":"string"}}');
  },
);

test.each([
  "anthropic:claude-sonnet-4-5",
  "google:gemini-3-pro-preview",
  "via-mistral:mistral-large",
  "via-deepseek:deepseek-chat",
])("%s takes over a history with another model's calls", async (model) => {
  const task = await rig.start([
    { reasoning: "Hm.", calls: [noopCall] },
    { calls: [noopCall] },
    { refuse: { status: 402 } },
  ]);
  await task.reach("failed");
  await rig.ok("PATCH", await task.path(), { model });
  await task.control("retry");
  expect((await task.last()).results).toHaveLength(2);
});

test("a model that is newer than the price table has its family's window, and no invented cost", async () => {
  const task = await rig.start([], { model: "anthropic:claude-sonnet-9" });
  expect(await task.reach("completed")).toMatchObject({ contextWindow: 200_000, usage: { costUsd: null } });
});

test("a server that silently drops part of a prompt is noticed, once", async () => {
  const fits = await rig.start([], { model: "via-ollama:any" });
  await fits.reach("completed");
  expect(await warningsOf(fits)).toEqual([]);

  rig.write("long.txt", "one two three four five six seven eight\n".repeat(600));
  const task = await rig.start([{ calls: [["read_file", { path: "long.txt" }]] }, { calls: [noopCall] }], {
    model: "via-ollama:any",
  });
  await task.reach("completed");
  expect(await warningsOf(task)).toEqual([expect.stringMatching(/read only 4,096 tokens.*OLLAMA_CONTEXT_LENGTH/)]);
});

describe("with settings of the provider's own", () => {
  beforeAll(async () => {
    const { url } = await rig.model.server;
    const limited = (type: string) => ({ type, base_url: url, max_output_tokens: 8192 });
    await rig.reconfigure({
      providers: {
        test: limited("openai-compatible"),
        anthropic: limited("anthropic"),
        groq: { type: "groq", base_url: `${url}/as/groq` },
        mistral: { type: "mistral", base_url: `${url}/as/mistral` },
      },
    });
  });

  test.each(["groq:openai/gpt-oss-120b", "mistral:magistral-medium-latest"])(
    "%s gets its reasoning back, and refuses nothing",
    async (model) => {
      const before = rig.model.vendorRefusals.length;
      const { body } = await (await steered(model)).last();
      expect(JSON.stringify(body.messages)).toContain("Look first.");
      expect(rig.model.vendorRefusals).toHaveLength(before);
    },
  );

  test.each(["test:scripted", "anthropic:kimi-k2"])("max_output_tokens bounds the replies of %s", async (model) => {
    expect((await (await rig.start([], { model })).last()).body.max_tokens).toBe(8192);
  });
});
