import { EventSourceParserStream } from "eventsource-parser/stream";
import { askParent, attach, type AskParentInput, type AttachedTask } from "tiller-client";
import type { Job } from "./job";

type ToolCall = { id: string; type: "function"; function: { name: string; arguments: string } };
type Delta = { content?: string; tool_calls?: (Partial<ToolCall> & { index: number })[] };

async function complete({ modelUrl }: Job, messages: object[], task?: AttachedTask) {
  const body = JSON.stringify({ model: "scripted", stream: true, messages });
  const response = await fetch(`${modelUrl}/chat/completions`, { method: "POST", body, signal: task?.signal });
  if (!response.ok || !response.body) throw new Error(`The model replied with ${response.status}.`);
  const reply = { text: "", calls: [] as ToolCall[] };
  for await (const { data } of response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())) {
    const delta =
      data === "[DONE]" ? {} : ((JSON.parse(data) as { choices: { delta: Delta }[] }).choices[0]?.delta ?? {});
    reply.text += delta.content ?? "";
    task?.stream(delta.content ?? "");
    for (const { index, id = "", function: part } of delta.tool_calls ?? []) {
      reply.calls[index] ??= { id, type: "function", function: { name: part?.name ?? "", arguments: "" } };
      reply.calls[index].function.arguments += part?.arguments ?? "";
    }
  }
  return reply;
}

async function loop(job: Job, task?: AttachedTask): Promise<string> {
  const history: object[] = [{ role: "user", content: job.prompt }];
  while (true) {
    for (const { content } of (await task?.step()) ?? []) history.push({ role: "user", content });
    const { text, calls } = await complete(job, history, task);
    task?.reply({ text });
    history.push({ role: "assistant", content: text, tool_calls: calls.length > 0 ? calls : undefined });
    for (const { id: ref, function: called } of calls) {
      const tool = called.name;
      const input = JSON.parse(called.arguments) as AskParentInput & Record<string, string>;
      const work = () =>
        tool === askParent.name ? askParent.run(task, input) : job.tools[tool]?.(input, task?.signal);
      const content = await (task?.call({ ref, tool, input }, work) ?? work())?.catch(String);
      history.push({ role: "tool", tool_call_id: ref, content });
    }
    if (calls.length === 0 && (!task || (await task.finish()))) return text;
  }
}

export const run = (job: Job): Promise<string> =>
  job.attach ? attach({ ...job.attach, prompt: job.prompt }).run((task) => loop(job, task)) : loop(job);
