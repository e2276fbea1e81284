import type { Work } from "@/server/core/commands";
import { errorText } from "@/server/core/refusal";
import { callsOf, textOf } from "@/server/core/reply";
import { checkResult } from "@/server/tools/output-schema";
import { compact, isNearlyFull } from "./compaction";
import { faultOf } from "./faults";
import type { Job } from "./job";
import { usageOf, type Model } from "./model";
import { failed } from "./retries";
import { readReply, type Reply } from "./stream";

const NO_ROOM =
  "The prompt, the messages and the tools do not fit even with all else summarised. Use a model with a larger context.";

/** Makes the open step's request, and gives what to record of it. Null leaves the request to the next start. */
export function request(job: Job, openModel: (name: string) => Promise<Model>): Promise<Work | null> {
  const { task, history } = job;
  return task.guard(undefined, async (signal) => {
    history.add(task.takeEvents());
    const model = await openModel(task.state.model).catch(errorText);
    if (typeof model === "string") return { type: "fail", error: job.mask(model) };
    let reply = (isNearlyFull(job) && (await compact(job, model, signal))) || (await ask(job, model, signal));
    if (!reply.complete && faultOf(reply.error).overflow && history.settled.length > 0) {
      reply = (await compact(job, model, signal)) ?? (await ask(job, model, signal));
    }

    if (reply.complete) return recorded(job, model, reply);
    if (task.stopping) return null;
    // Half-streamed calls and unsigned reasoning are dropped: no provider would take them back.
    if (signal.aborted) return { type: "interruptReply", text: textOf(reply.parts) };
    const fault = faultOf(reply.error);
    if (fault.overflow) return { type: "fail", error: job.mask(`${task.state.model}: ${fault.message}. ${NO_ROOM}`) };
    return failed(job, model, reply.error);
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
