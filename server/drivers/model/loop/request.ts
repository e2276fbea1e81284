import type { Work } from "@/server/core/commands";
import { errorText } from "@/server/core/refusal";
import { answerOf, callsOf, textOf } from "@/server/core/reply";
import { faultOf } from "@/server/drivers/model/errors/request-failure";
import { usageOf, type Model } from "@/server/drivers/model/providers/model";
import { readReply, type Reply } from "@/server/drivers/model/providers/read-reply";
import { warnOfTruncation } from "@/server/drivers/model/providers/truncation";
import { checkResult } from "@/server/tools/output-schema";
import { compact } from "./compaction";
import type { Job } from "./context";
import { failed, heldBack } from "./retries";
import { isCramped, isNearlyFull, noRoom, shorterResults } from "./window";

/** Makes the open step's request, and gives what to record of it. Null leaves the request to the next start. */
export function request(job: Job, openModel: (name: string) => Promise<Model>): Promise<Work | null> {
  const { task, history, mask } = job;
  return task.guard(undefined, async (signal) => {
    const name = history.add(task.takeEvents()).model;
    const model = await openModel(name).catch(errorText);
    if (typeof model === "string") return { type: "fail", error: mask(model) };
    if (isNearlyFull(job) && isCramped(job)) return { type: "fail", error: noRoom(job) };
    const wait = heldBack(job, model);
    if (wait) return wait;
    const reply = await askWithinWindow(job, model, signal);

    if (reply.complete && reply.truncation) await warnOfTruncation(task, reply.truncation);
    if (reply.complete) return recorded(job, model, reply);
    if (task.stopping) return null;
    // Half-streamed calls and unsigned reasoning are dropped: no provider would take them back.
    if (signal.aborted) return { type: "interruptReply", text: textOf(reply.parts) };
    const fault = faultOf(reply.error);
    const error = mask(`${name} gave no reply: ${fault.message}.`);
    // A person has changed the model meanwhile, and the new one has not been tried.
    if (name !== task.state.model) return { type: "retryRequest", error, delaySeconds: 0 };
    return fault.overflow ? { type: "fail", error: `${error} ${noRoom(job)}` } : failed(job, model, reply.error);
  });
}

/** Makes room when the window is nearly full, and again whenever the provider refuses the request as too long. */
async function askWithinWindow(job: Job, model: Model, signal: AbortSignal): Promise<Reply> {
  const canSummarise = () => job.history.summarisable.length > 0 && !isCramped(job);
  if (isNearlyFull(job)) {
    const failure = canSummarise() && (await compact(job, model, signal));
    if (failure) return failure;
    await shortenResults(job, { refused: false });
  }
  // This ends, since a summary leaves nothing to summarise, and results are halved only down to a floor.
  while (true) {
    const reply = await ask(job, model, signal);
    if (reply.complete || signal.aborted || !faultOf(reply.error).overflow) return reply;
    if (canSummarise()) {
      const failure = await compact(job, model, signal);
      if (failure) return failure;
    } else if (!(await shortenResults(job, { refused: true }))) return reply;
  }
}

async function shortenResults(job: Job, cause: { refused: boolean }): Promise<boolean> {
  const bytes = shorterResults(job, cause);
  if (bytes !== null) await job.task.record({ type: "shortenResults", bytes });
  return bytes !== null;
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
    "content-filter": `${history.model} declined to answer, or its provider filtered the reply. Reword the job, or use another model.`,
    length: mayBeResult
      ? `The reply was cut off at the output or context limit of ${history.model}. Ask for less at a time, or give the model more room.`
      : undefined,
  };
  const answer = mayBeResult ? answerOf(parts) : "";
  return {
    type: "recordReply",
    parts,
    usage: usageOf(model, usage),
    ordered: tools.orderedCalls(calls.map(({ tool }) => tool)),
    checked: outputSchema && answer ? checkResult(outputSchema, answer) : undefined,
    fault: faults[reason],
  };
}
