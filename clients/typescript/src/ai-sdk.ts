import {
  experimental_createSteering,
  jsonSchema,
  tool,
  type ContentPart,
  type generateText,
  type ModelMessage,
  type streamText,
  type ToolSet,
} from "ai";
import { askParent, type AskParentInput } from "./attach/ask-parent.js";
import { attach, type AttachedTask, type AttachOptions } from "./attach/task.js";

export type AiSdkOptions = Omit<AttachOptions, "prompt"> & {
  /** By default, the call's last user message. */
  prompt?: string;
  /** Adds the `ask_parent` tool. By default it does wherever `stopWhen` lets the model read an answer. */
  askParent?: boolean;
};

type Settings = Parameters<typeof streamText<ToolSet>>[0];
type Result = { text: PromiseLike<string> } | Promise<unknown>;

/** Gives a `streamText` or `generateText` whose every call is a task on Tiller's dashboard. */
export function attached<Generate extends typeof streamText | typeof generateText>(
  generate: Generate,
  options: AiSdkOptions,
): Generate {
  return ((settings: Settings) => {
    const { model, prompt, messages, abortSignal } = settings;
    const task = attach({
      model: typeof model === "string" ? model : model.modelId,
      prompt: typeof prompt === "string" ? prompt : (userTexts(prompt ?? messages ?? []).at(-1) ?? ""),
      ...options,
      signal: AbortSignal.any([options.signal ?? [], abortSignal ?? []].flat()),
    });
    const { hooks, end } = follow(task, settings);
    const tools = toolsFor(task, settings.tools, options.askParent ?? settings.stopWhen !== undefined);
    try {
      const all = { ...settings, ...hooks, tools, abortSignal: task.signal };
      const result = task.within(undefined, () => (generate as (settings: object) => Result)(all));
      if (result instanceof Promise) return task.run(() => result);
      // When a stream fails in its first step, no hook is sure to be called last. `result.text` always settles, so that
      // ends the task.
      result.text.then(() => end(), end);
      return result;
    } catch (error) {
      void task.fail(error);
      throw error;
    }
  }) as unknown as Generate;
}

function follow(task: AttachedTask, settings: Settings) {
  const steering = settings.experimental_steering ?? experimental_createSteering();
  let failure: { error: unknown } | undefined;

  /**
   * Passes new messages to the SDK. `take` throws after a cancel, which is ignored here because the SDK learns of it
   * through its signal.
   */
  async function takeMail(): Promise<void> {
    for (const { id, content } of await task.take().catch(() => [])) void steering.steer(content, { id });
  }

  function noteResult(part: ContentPart<ToolSet>): void {
    if (part.type === "tool-result") task.result(part.toolCallId, part.output);
    if (part.type === "tool-error") task.result(part.toolCallId, part.error, "error");
  }

  const hooks = {
    experimental_steering: steering,
    async onStart(event) {
      await takeMail();
      await (settings.onStart ?? settings.experimental_onStart)?.(event);
    },
    onLanguageModelCallStart(event) {
      task.begin(({ content }) => userTexts(event.messages).some((text) => text.includes(content)));
      return (settings.onLanguageModelCallStart ?? settings.experimental_onLanguageModelCallStart)?.(event);
    },
    onChunk(event) {
      const { chunk } = event;
      if (chunk.type === "text-delta") task.stream(chunk.text);
      if (chunk.type === "reasoning-delta") task.stream(chunk.text, "reasoning");
      return settings.onChunk?.(event);
    },
    onLanguageModelCallEnd(event) {
      const { content, finishReason } = event;
      const usage = { ...event.usage, cachedTokens: event.usage.inputTokenDetails.cacheReadTokens };
      const joined = (type: "text" | "reasoning") =>
        content.map((part) => (part.type === type ? part.text : "")).join("");
      const calls = content.flatMap((part) =>
        part.type === "tool-call" ? { ref: part.toolCallId, tool: part.toolName, input: part.input } : [],
      );
      if (finishReason !== "error") task.reply({ text: joined("text"), reasoning: joined("reasoning"), calls, usage });
      return (settings.onLanguageModelCallEnd ?? settings.experimental_onLanguageModelCallEnd)?.(event);
    },
    onToolExecutionEnd(event) {
      noteResult(event.toolOutput);
      return (settings.onToolExecutionEnd ?? settings.experimental_onToolCallFinish)?.(event);
    },
    async onStepEnd(step) {
      step.content.forEach(noteResult);
      try {
        await (settings.onStepEnd ?? settings.onStepFinish)?.(step);
      } finally {
        if (step.finishReason === "error") failure ??= { error: "The model's reply ended in an error." };
        else {
          failure = undefined;
          const isAnswered = (id: string) => step.toolResults.some(({ toolCallId }) => toolCallId === id);
          const goesOn = step.toolCalls.some((call) => !call.providerExecuted || !isAnswered(call.toolCallId));
          if (goesOn || !(await task.finish().catch(() => true))) await takeMail();
        }
      }
    },
    onError(event) {
      failure = event;
      // The SDK's own default.
      return settings.onError ? settings.onError(event) : console.error(event.error);
    },
  } satisfies Partial<Settings>;

  const end = (error?: unknown) => {
    const cause = failure?.error ?? error;
    return cause === undefined ? task.done() : task.fail(cause);
  };
  return { hooks, end };
}

function toolsFor(task: AttachedTask, given: ToolSet = {}, asks: boolean): ToolSet {
  const ask = tool({
    description: askParent.description,
    inputSchema: jsonSchema<AskParentInput>(askParent.schema),
    execute: (input) => askParent.run(task, input),
  });
  const tools: ToolSet = { ...(asks && { [askParent.name]: ask }), ...given };
  for (const [name, each] of Object.entries(tools)) {
    const execute = each.execute?.bind(each) as ((input: unknown, call: { toolCallId: string }) => unknown) | undefined;
    if (!execute) continue;
    const inTask: typeof execute = (input, call) => task.within(call.toolCallId, () => execute(input, call));
    tools[name] = { ...each, execute: inTask } as typeof each;
  }
  return tools;
}

const userTexts = (messages: ModelMessage[]): string[] =>
  messages.flatMap(({ role, content }) => {
    if (role !== "user") return [];
    return typeof content === "string" ? content : content.map((part) => ("text" in part ? part.text : "")).join("\n");
  });
