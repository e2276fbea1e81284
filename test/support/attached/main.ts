// An attached agent as a program of its own. It prints its result, and has to exit by itself.
import { FRAMEWORKS, type Framework } from "./frameworks";
import type { Job } from "./job";

export type Order = Pick<Job, "prompt" | "modelUrl" | "attach"> & { framework: Framework; labUrl: string };

const order = JSON.parse(process.argv[2] ?? "") as Order;
const run = await FRAMEWORKS[order.framework]();

const tools: Job["tools"] = {
  async lab__work(input, signal) {
    const response = await fetch(order.labUrl, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "work", arguments: input } }),
      signal,
    });
    return ((await response.json()) as { result: { content: [{ text: string }] } }).result.content[0].text;
  },
  delegate: ({ prompt = "" }) => run({ ...order, prompt, tools, attach: { agent: "helper" } }),
  crash: () => Promise.reject(new Error("The tool broke.")),
};

console.log(await run({ ...order, tools }).catch((error: unknown) => `Threw ${String(error)}`));
