import type { Work } from "@/server/core/commands";
import { callsOf, textOf } from "@/server/core/reply";
import { count } from "@/server/core/text";
import { checkResult } from "@/server/tools/output-schema";
import { compact, isNearlyFull } from "./compaction";
import { faultOf, retryDelay } from "./faults";
import type { Job } from "./job";
import { usageOf, type Model } from "./model";
import { readReply, type Reply } from "./stream";

const NO_ROOM =
  "The prompt, the messages and the tools do not fit even with all else summarised. Use a model with a larger context.";

/** Makes the open step's request, and gives what to record of it. Null leaves the request to the next start. */
export function request(job: Job, model: Model): Promise<Work | null> {
  const { task, history } = job;
  return task.guard(undefined, async (signal) => {
    history.add(task.takeEvents());
    let reply = (isNearlyFull(job) && (await compact(job, model, signal))) || (await ask(job, model, signal));
    if (!reply.complete && faultOf(reply.error).overflow && history.settled.length > 0) {
      reply = (await compact(job, model, signal)) ?? (await ask(job, model, signal));
    }

    if (reply.complete) return recorded(job, model, reply);
    if (task.stopping) return null;
    // Half-streamed calls and unsigned reasoning are dropped: no provider would take them back.
    return signal.aborted ? { type: "interruptReply", text: textOf(reply.parts) } : failed(job, model, reply.error);
  });
}

function ask({ task, history }: Job, model: Model, abortSignal: AbortSignal): Promise<Reply> {
  const prompt = history.add(task.takeEvents()).prompt();
  const tools = history.briefing?.tools.map((tool) => ({ type: "function" as const, ...tool }));
  const toolChoice = task.state.wrapUp?.told ? ({ type: "none" } as const) : undefined;
  return readReply(model, { prompt, tools, toolChoice, abortSignal }, (kind, delta) => task.draft(kind, delta));
}

function recorded(
  { task, tools, history }: Job,
  model: Model,
  { parts, usage, reason }: Reply & { complete: true },
): Work {
  const calls = callsOf(parts);
  const { outputSchema } = history.assignment;
  const mayBeResult = calls.length === 0 || task.state.wrapUp?.told;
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
    usage: usageOf(model, usage),
    ordered: calls.flatMap(({ tool }, index) => (tools.changesWorkspace(tool) ? [index] : [])),
    checked: outputSchema && mayBeResult ? checkResult(outputSchema, textOf(parts)) : undefined,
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
  if (fault.retryable && !fault.overflow && failures < retry.max)
    return { type: "retryRequest", error, delaySeconds: retryDelay(retry, failures, fault) };
  const tries = failures > 0 ? `Tried ${count(failures + 1, "time")}.` : "";
  return {
    type: "fail",
    error: [error, tries, fault.overflow ? NO_ROOM : mask(model.advice(fault.status))].filter(Boolean).join(" "),
  };
}
