import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { AIMessage, HumanMessage, ToolMessage, type BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import { createMiddleware, tool, type AgentMiddleware } from "langchain";
import { askParent, type AskParentInput } from "./attach/ask-parent.js";
import { attach, currentTask, type AttachedTask, type AttachOptions } from "./attach/task.js";
import type { Reply } from "./attach/types.js";

/** The tasks that `attached` has started, each with the middleware that reports it, once one has. */
const reporters = new WeakMap<AttachedTask, object | null>();

/** Runs an agent that has `tillerMiddleware` as a task on Tiller's dashboard. Pass `config` to `invoke` or `stream`. */
export function attached<T>(
  options: AttachOptions,
  work: (config: { signal: AbortSignal; callbacks: BaseCallbackHandler[] }) => PromiseLike<T>,
): Promise<T> {
  const task = attach({ parentCall: runningCall(), ...options });
  reporters.set(task, null);
  return task.run(() => work({ signal: task.signal, callbacks: [new LiveView(task)] }));
}

/** List it last, so that it sees each request as the model does. Outside `attached` it does nothing. */
export function tillerMiddleware(options: { askParent?: boolean } = {}): AgentMiddleware {
  const self = {};
  /** An agent that a tool runs without `attached` must not pass for the one that called the tool. */
  function ownTask(): AttachedTask | undefined {
    const task = currentTask();
    if (task && reporters.get(task) === null) reporters.set(task, self);
    return task && reporters.get(task) === self ? task : undefined;
  }

  const ask = tool((input) => {
    const task = currentTask();
    const run = () => askParent.run(task, input as AskParentInput);
    return task ? task.within(runningCall(), run) : run();
  }, askParent);

  // There is no wrapToolCall, since with one LangChain no longer shows a tool's errors to the model.
  return createMiddleware({
    name: "Tiller",
    tools: options.askParent === false ? [] : [ask],
    async beforeModel({ messages }) {
      const task = ownTask();
      if (!task) return undefined;
      noteResults(task, messages);
      return { messages: await takeMail(task) };
    },
    async wrapModelCall(request, handler) {
      const task = ownTask();
      task?.begin(({ content }) => request.messages.some(({ text }) => text.includes(content)));
      const response = await handler(request);
      // A structured response comes with the model's reply first among its messages.
      const [reply] = (response as { messages?: BaseMessage[] }).messages ?? [response];
      if (AIMessage.isInstance(reply)) task?.reply(replyOf(reply));
      return response;
    },
    afterAgent: {
      canJumpTo: ["model"],
      async hook({ messages }) {
        const task = ownTask();
        if (!task) return undefined;
        noteResults(task, messages);
        if (await task.finish(messages.at(-1)?.text)) return undefined;
        return { messages: await takeMail(task), jumpTo: "model" };
      },
    },
  });
}

/** With its id, a message that a checkpoint already has is not added twice. */
const takeMail = async (task: AttachedTask): Promise<HumanMessage[]> =>
  (await task.take()).map(({ id, content }) => new HumanMessage({ id: `tiller-${task.id}-${id}`, content }));

/** The id of the tool call that this code runs in. LangChain's own context has only the id of that tool's run. */
function runningCall(): string | undefined {
  const { callbacks } = (AsyncLocalStorageProviderSingleton.getRunnableConfig() ?? {}) as RunnableConfig;
  if (!callbacks || Array.isArray(callbacks)) return undefined;
  const view = callbacks.handlers.findLast((handler) => handler instanceof LiveView);
  return view?.calls.get(callbacks.getParentRunId() ?? "");
}

function replyOf({ text, contentBlocks, tool_calls = [], usage_metadata: usage }: AIMessage): Reply {
  return {
    text,
    reasoning: contentBlocks.map((block) => (block.type === "reasoning" ? block.reasoning : "")).join(""),
    calls: tool_calls.flatMap(({ id, name, args }) => (id ? { ref: id, tool: name, input: args } : [])),
    usage: usage && {
      inputTokens: usage.input_tokens,
      cachedTokens: usage.input_token_details?.cache_read,
      outputTokens: usage.output_tokens,
    },
  };
}

/** Reports the tool results that came since the model's last reply. */
function noteResults(task: AttachedTask, messages: unknown[]): void {
  const asked = messages.findLastIndex((message) => AIMessage.isInstance(message) && message.tool_calls?.length);
  for (const message of messages.slice(asked + 1))
    if (ToolMessage.isInstance(message))
      task.result(message.tool_call_id, message.text, message.status === "error" ? "error" : "ok");
}

/** Nested agents inherit it, so it checks whose work it is told of. */
class LiveView extends BaseCallbackHandler {
  readonly name = "Tiller";
  readonly lc_prefer_streaming = true;
  override awaitHandlers = true;
  /** The ids of the running calls, by the ids of their runs. */
  readonly calls = new Map<string, string | undefined>();

  constructor(private readonly task: AttachedTask) {
    super();
  }

  override handleLLMNewToken(token: string): void {
    if (currentTask() === this.task) this.task.stream(token);
  }

  override handleToolStart(
    ...[, , runId, , , , , callId]: Parameters<NonNullable<BaseCallbackHandler["handleToolStart"]>>
  ): void {
    this.calls.set(runId, callId);
  }

  override handleToolError(_: unknown, runId: string): void {
    this.calls.delete(runId);
  }

  override handleToolEnd(output: unknown, runId: string): void {
    this.calls.delete(runId);
    if (currentTask() === this.task) noteResults(this.task, [output]);
  }
}
