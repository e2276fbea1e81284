// @ts-nocheck
// A small ACP agent with a real loop on the scripted model. Its arguments are the model's address, the lab's, and traits.
import { execSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [model, lab, ...traits] = process.argv.slice(2);
const has = (trait) => traits.includes(trait);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const replies = new Map();
const request = (method, params) =>
  new Promise((resolve) => {
    const id = randomUUID();
    replies.set(id, resolve);
    send({ id, method, params: { sessionId, ...params } });
  });
const update = (fields, id = sessionId) =>
  send({ method: "session/update", params: { sessionId: id, update: fields } });
const say = (sessionUpdate, text) =>
  update({ sessionUpdate, content: { type: "text", text }, messageId: `message${history.length}` });
const post = (url, body, signal) =>
  fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify(body),
    signal,
  });

let sessionId = randomUUID();
let history = [];
let steered = [];
let turn;
const remember = (...messages) =>
  writeFileSync(`${sessionId}.json`, JSON.stringify((history = [...history, ...messages])));

async function atGate(name, input) {
  // Like the commands of real agents, this one leaves the agent's process group.
  const command = spawn("sleep", ["600"], { detached: true, stdio: "ignore" });
  writeFileSync("pids", JSON.stringify([process.pid, command.pid]));
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
  const { result } = await (await post(lab, call, turn.signal)).json();
  command.kill();
  return result.content[0].text;
}

const option = (kind) => ({ optionId: kind, name: `Choose ${kind}`, kind });

const VALUES = {
  model: ["small", "large", "retired"],
  mode: ["ask", "plan", "bypassPermissions"],
  effort: ["low", "high"],
};
// Like real agents, it starts each process in its defaults.
const settings = { model: "small", mode: "ask", effort: "low" };
const offer = (id, key) =>
  VALUES[id].map((value) => ({ [key]: value, name: titled(value), description: `The ${value} ${id}` }));
const titled = (word) => word[0].toUpperCase() + word.slice(1);
const configOptions = () =>
  Object.entries(settings).map(([id, currentValue]) => ({
    id,
    name: titled(id),
    category: id === "effort" ? "thought_level" : id,
    type: "select",
    currentValue,
    options: id === "model" ? [{ group: "all", name: "All", options: offer(id, "value") }] : offer(id, "value"),
  }));
const offers = () => ({
  ...(has("options") && { configOptions: configOptions() }),
  ...(has("older-options") && {
    modes: { currentModeId: settings.mode, availableModes: offer("mode", "id") },
    models: { currentModelId: settings.model, availableModels: offer("model", "modelId") },
  }),
});
function set(id, value) {
  if (value === "retired") throw new Error("That model is retired.");
  settings[id] = value;
  return {};
}

const TOOLS = {
  settings: () => settings,
  /** Changes its own mode, and with `asks` only after a permission. */
  async switch({ mode, asks }, toolCallId) {
    if (asks) await TOOLS.permit({ toolCallId });
    set("mode", mode);
    if (has("options")) update({ sessionUpdate: "config_option_update", configOptions: configOptions() });
    else update({ sessionUpdate: "current_mode_update", currentModeId: mode });
  },
  lab__work: (input) => atGate("work", input),
  async lab__deploy(input, toolCallId) {
    const { outcome } = await TOOLS.permit({ toolCallId });
    return outcome.optionId === "allow_once" ? atGate("deploy", input) : "Refused.";
  },
  permit: (toolCall, toolCallId) =>
    request("session/request_permission", {
      toolCall: { toolCallId, ...toolCall },
      options: ["allow_always", "reject_always", "allow_once", "reject_once"].map(option),
    }),
  request: ({ method, params }) => request(method, params),
  updates: ({ updates, session }) => updates.forEach((fields) => update(fields, session)),
  print: ({ text }) => process.stdout.write(text),
  async execute({ command, asks }, toolCallId) {
    if (asks) await TOOLS.permit({ toolCallId });
    return execSync(command, { encoding: "utf8" });
  },
  /** Asks about all of the commands at once, and never says that one has started. */
  together: ({ commands }) =>
    Promise.all(
      commands.map(async (command) => {
        await TOOLS.permit({ toolCallId: command, kind: "execute", rawInput: { command } });
        execSync(command);
        update({ sessionUpdate: "tool_call_update", toolCallId: command, status: "completed" });
      }),
    ),
  environment: () => process.env,
  crash() {
    process.stderr.write("Out of luck.", () => process.exit(3));
    return new Promise(() => {});
  },
};

async function step() {
  const response = await post(
    `${model}/v1/chat/completions`,
    { model: "scripted", stream: true, messages: history },
    turn.signal,
  );
  if (!response.ok) throw new Error((await response.json()).error.message);
  let content = "";
  let rest = "";
  const calls = [];
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop();
    for (const line of lines.filter((each) => each.startsWith("data: {"))) {
      const delta = JSON.parse(line.slice(6)).choices[0]?.delta ?? {};
      if (delta.reasoning_content) say("agent_thought_chunk", delta.reasoning_content);
      if (delta.content) say("agent_message_chunk", delta.content);
      content += delta.content ?? "";
      for (const { index, id, function: part } of delta.tool_calls ?? []) {
        calls[index] ??= { id, type: "function", function: { name: part.name, arguments: "" } };
        calls[index].function.arguments += part.arguments ?? "";
      }
    }
  }
  const results = [];
  for (const { id: toolCallId, function: call } of calls) {
    const rawInput = JSON.parse(call.arguments);
    const shown = !["updates", "request", "together"].includes(call.name);
    if (shown) update({ sessionUpdate: "tool_call", toolCallId, title: call.name, status: "in_progress", rawInput });
    const output = await TOOLS[call.name](rawInput, toolCallId);
    const rawOutput = typeof output === "string" ? output : JSON.stringify(output ?? null);
    turn.signal.throwIfAborted();
    if (shown) update({ sessionUpdate: "tool_call_update", toolCallId, status: "completed", rawOutput });
    results.push({ role: "tool", tool_call_id: toolCallId, content: rawOutput });
  }
  remember({ role: "assistant", content, ...(calls.length > 0 && { tool_calls: calls }) }, ...results, ...steered);
  return calls.length + steered.splice(0).length > 0;
}

const asText = ({ text, mimeType, data }) => text ?? `<${mimeType} ${data}>`;
const asUser = ({ prompt }) => ({ role: "user", content: prompt.map(asText).join("") });

const METHODS = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: { loadSession: has("loads"), promptCapabilities: { image: has("sees") } },
    _meta: { steering: { supported: has("steers") } },
  }),
  "session/new"() {
    if (has("signed-out")) throw Object.assign(new Error("Authentication required"), { code: -32_000 });
    if (has("greets")) setImmediate(() => say("agent_message_chunk", "Welcome."));
    return {
      sessionId,
      ...offers(),
      ...(has("modes") && { configOptions: [{ id: "model", currentValue: "scripted" }] }),
    };
  },
  "session/set_mode": ({ modeId }) => (writeFileSync("mode", modeId), set("mode", modeId)),
  "session/set_model": ({ modelId }) => set("model", modelId),
  "session/set_config_option": ({ configId, value }) => (set(configId, value), offers()),
  "session/load"(params) {
    ({ sessionId } = params);
    history = existsSync(`${sessionId}.json`) ? JSON.parse(readFileSync(`${sessionId}.json`, "utf8")) : [];
    for (const { role, content } of history)
      say(role === "user" ? "user_message_chunk" : "agent_message_chunk", content);
    return offers();
  },
  async "session/prompt"(params) {
    if (turn) throw new Error("A turn is running already.");
    turn = new AbortController();
    remember(asUser(params));
    try {
      while (await step());
      return { stopReason: "end_turn", usage: { inputTokens: 10, outputTokens: 2, totalTokens: 12 } };
    } catch (error) {
      if (turn.signal.aborted) return { stopReason: "cancelled" };
      throw error;
    } finally {
      turn = undefined;
      if (has("greets")) setImmediate(() => say("agent_message_chunk", "Goodbye."));
    }
  },
  "_session/steering"(params) {
    if (!turn || has("declines")) return { outcome: "promptRequired" };
    steered.push(asUser(params));
    return { outcome: "injected" };
  },
  "session/cancel"(params) {
    appendFileSync("cancels", `${params.sessionId}\n`);
    if (params.sessionId === sessionId) turn?.abort();
    else update({ sessionUpdate: "subagent_update", ...params, state: { state: "idle", stopReason: "cancelled" } });
  },
};

async function serve({ id, method, params }) {
  try {
    if (!METHODS[method]) throw Object.assign(new Error("Method not found"), { code: -32_601 });
    const result = await METHODS[method](params);
    if (id !== undefined) send({ id, result });
  } catch ({ code = -32_603, message }) {
    send({ id, error: { code, message } });
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  if (message.method) void serve(message);
  else replies.get(message.id)(message.result ?? message.error);
}
// It lingers, as a careless agent would, so that Tiller has to end it.
if (!has("exits")) setInterval(() => {}, 1000);
