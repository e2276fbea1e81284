import type { JSONSchema7 } from "@ai-sdk/provider";
import type { Work } from "@/server/core/commands";
import { callsOf, textOf } from "@/server/core/reply";
import { count } from "@/server/core/text";
import { faultOf, retryDelay } from "./faults";
import type { Job } from "./job";
import type { Model } from "./model";
import { readReply, type Reply } from "./stream";

/** Makes the open step's request, and gives what to record of it. Null leaves the request to the next start. */
export function request(job: Job, model: Model): Promise<Work | null> {
  const { task, history } = job;
  return task.guard(undefined, async (abortSignal) => {
    const prompt = history.add(task.takeEvents()).prompt();
    const tools = history.briefing?.tools.map((tool) => ({
      type: "function" as const,
      ...tool,
      inputSchema: tool.inputSchema as JSONSchema7,
    }));
    const toolChoice = task.state.wrapUp?.told ? ({ type: "none" } as const) : undefined;
    const reply = await readReply(model, { prompt, tools, toolChoice, abortSignal }, (kind, delta) =>
      task.draft(kind, delta),
    );

    if (reply.complete) return recorded(job, model, reply);
    if (task.stopping) return null;
    // Half-streamed calls and unsigned reasoning are dropped: no provider would take them back.
    return abortSignal.aborted
      ? { type: "interruptReply", text: textOf(reply.parts) }
      : failed(job, model, reply.error);
  });
}

function recorded({ task, tools }: Job, model: Model, { parts, usage, reason }: Reply & { complete: true }): Work {
  const calls = callsOf(parts);
  const faults: Partial<Record<typeof reason, string>> = {
    "content-filter": `${task.state.model} declined to answer, or its provider filtered the reply. Reword the job, or use another model.`,
    length:
      calls.length > 0
        ? undefined
        : `The reply was cut off at the output or context limit of ${task.state.model}. Ask for less at a time, or give the model more room.`,
  };
  return {
    type: "recordReply",
    parts,
    usage: {
      inputTokens: usage.inputTokens.total ?? 0,
      outputTokens: usage.outputTokens.total ?? 0,
      costUsd: model.costOf(usage),
    },
    ordered: calls.flatMap(({ tool }, index) => (tools.changesWorkspace(tool) ? [index] : [])),
    fault: faults[reason],
  };
}

function failed({ task, history, mask }: Job, model: Model, thrown: unknown): Work {
  const fault = faultOf(thrown);
  const { retry } = history.assignment.agent;
  const failures = task.state.retry?.failures ?? 0;
  const error = mask(
    `${task.state.model} ${fault.status ? `answered ${fault.status}` : "gave no reply"}: ${fault.message}.`,
  );
  if (fault.retryable && failures < retry.max)
    return { type: "retryRequest", error, delaySeconds: retryDelay(retry, failures, fault) };
  const tries = failures > 0 ? `Tried ${count(failures + 1, "time")}.` : "";
  return { type: "fail", error: [error, tries, mask(model.advice(fault.status))].filter(Boolean).join(" ") };
}
