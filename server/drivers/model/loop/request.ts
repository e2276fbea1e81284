import type { RefusalCause } from "@/server/core/attachments";
import type { DriverCommand } from "@/server/core/commands";
import { errorText } from "@/server/core/refusal";
import { answerOf, callsOf, textOf } from "@/server/core/reply";
import { imageRefusalIn } from "@/server/drivers/model/errors/image-refusals";
import { classifyFailure } from "@/server/drivers/model/errors/request-failure";
import { estimateUsage } from "@/server/drivers/model/providers/estimate";
import { usageOf, type Model, type ModelRequest } from "@/server/drivers/model/providers/model";
import { readReply, type StreamedReply } from "@/server/drivers/model/providers/read-reply";
import { warnOfTruncation } from "@/server/drivers/model/providers/truncation";
import { checkResult } from "@/server/tools/output-schema";
import { compact } from "./compaction";
import type { LoopContext } from "./context";
import { tellFolderInstructions } from "./folder-instructions";
import { retryOrFail, waitIfBusy } from "./retries";
import { isFullAfterSummary, isNearlyFull, contextFullError, shortenedResultBytes } from "./window";

type OpenModel = (name: string) => Promise<Model>;

/**
 * Makes the open step's request, and returns the commands that record its cost and its outcome. If the server is
 * stopping there is no outcome, and the request is made again when the task is next claimed.
 */
export async function request(loop: LoopContext, openModel: OpenModel): Promise<DriverCommand[]> {
  const { task, history, mask } = loop;
  const commands = await task.guard(undefined, async (signal): Promise<DriverCommand[]> => {
    const name = history.add(task.takeEvents()).model;
    const model = await openModel(name).catch(errorText);
    if (typeof model === "string") return [{ type: "fail", error: mask(model) }];
    if (isNearlyFull(loop) && isFullAfterSummary(loop)) return [{ type: "fail", error: contextFullError(loop) }];
    const wait = waitIfBusy(loop, model);
    if (wait) return [wait];
    const reply = await sendWithinWindow(loop, model, signal);

    if (reply.complete && reply.truncation) await warnOfTruncation(task, reply.truncation);
    for (const shortfall of reply.complete ? history.shortfalls : [])
      await task.record({ type: "reportWarning", ...shortfall });
    if (reply.complete) return [recordReplyCommand(loop, reply)];
    const charges: DriverCommand[] = reply.usage ? [{ type: "chargeRequest", usage: reply.usage, model: name }] : [];
    // The release closes the request in the same commit, so that a crash just afterwards does not count it again.
    if (task.stopping) return [...charges, { type: "release" }];
    // Half-streamed calls and unsigned reasoning are dropped: no provider would take them back.
    if (signal.aborted) return [...charges, { type: "interruptReply", text: textOf(reply.parts) }];
    return [...charges, afterFailure(loop, model, reply.error)];
  });
  return commands ?? [];
}

/** Counts the request that a crash cut off. Nothing is known of its reply, so only its input is estimated. */
export async function chargeLostRequest(loop: LoopContext, openModel: OpenModel): Promise<void> {
  const name = loop.history.model;
  // A model that is no longer configured has no price.
  const model = await openModel(name).catch(() => ({ costOf: () => null }));
  const usage = usageOf(model, estimateUsage(await requestOf(loop), []), { estimated: true });
  await loop.task.record({ type: "chargeRequest", usage, model: name });
}

function afterFailure(loop: LoopContext, model: Model, thrown: unknown): DriverCommand {
  const { task, history, mask } = loop;
  const failure = classifyFailure(thrown);
  const error = mask(`${history.model} gave no reply: ${failure.message}.`);
  // A person has changed the model meanwhile, and the new one has not been tried.
  if (history.model !== task.state.model) return { type: "retryRequest", error, delaySeconds: 0 };
  return failure.tooLong
    ? { type: "fail", error: `${error} ${contextFullError(loop)}` }
    : retryOrFail(loop, model, thrown);
}

/** Makes room when the window is nearly full, and again whenever the provider refuses the request for its length or its images. */
async function sendWithinWindow(loop: LoopContext, model: Model, signal: AbortSignal): Promise<StreamedReply> {
  const canSummarise = () => loop.history.summarisable.length > 0 && !isFullAfterSummary(loop);
  if (isNearlyFull(loop)) {
    const failure = canSummarise() && (await compact(loop, model, signal));
    if (failure) return failure;
    await shortenResults(loop, { refused: false });
  }
  // This loop ends: after a summary there is nothing more to summarise, and all else is cut only down to a minimum.
  while (true) {
    await tellFolderInstructions(loop);
    const reply = await sendRequest(loop, model, signal);
    if (reply.complete || signal.aborted) return reply;
    const refusal = classifyFailure(reply.error);
    if (!refusal.tooLong) {
      if (!(await limitAttachments(loop, imageRefusalIn(refusal)))) return reply;
    } else if (canSummarise()) {
      const failure = await compact(loop, model, signal);
      if (failure) return failure;
    } else if (!(await shortenResults(loop, { refused: true })) && !(await limitAttachments(loop, "too_large")))
      return reply;
  }
}

async function limitAttachments({ task, history }: LoopContext, cause: RefusalCause | null): Promise<boolean> {
  // A person may have changed the model meanwhile, and this refusal says nothing of the new one.
  if (!cause || history.model !== task.state.model || !history.canLimitAttachments(cause)) return false;
  return !(await task.record({ type: "limitAttachments", cause }));
}

async function shortenResults(loop: LoopContext, cause: { refused: boolean }): Promise<boolean> {
  const bytes = shortenedResultBytes(loop, cause);
  if (bytes !== null) await loop.task.record({ type: "shortenResults", bytes });
  return bytes !== null;
}

async function requestOf({ task, history, tools: toolbox }: LoopContext): Promise<ModelRequest> {
  const prompt = await history.add(task.takeEvents()).prompt(toolbox.services.attachments);
  const tools = history.briefing?.tools.map((tool) => ({ type: "function" as const, ...tool }));
  const toolChoice = task.state.wrapUp?.told ? ({ type: "none" } as const) : undefined;
  return { prompt, tools, toolChoice, cachedShare: history.cachedShare };
}

async function sendRequest(loop: LoopContext, model: Model, abortSignal: AbortSignal): Promise<StreamedReply> {
  return readReply(model, { ...(await requestOf(loop)), abortSignal }, (kind, delta) => loop.task.draft(kind, delta));
}

function recordReplyCommand(
  { task, tools, history }: LoopContext,
  { parts, usage, reason }: StreamedReply & { complete: true },
): DriverCommand {
  const calls = callsOf(parts);
  const { outputSchema } = history.assignment;
  const mayBeResult = calls.length === 0 || task.state.wrapUp?.told;
  const errorByReason: Partial<Record<typeof reason, string>> = {
    "content-filter": `${history.model} declined to answer, or its provider filtered the reply. Reword the job, or use another model.`,
    length: mayBeResult
      ? `The reply was cut off at the output or context limit of ${history.model}. Ask for less at a time, or give the model more room.`
      : undefined,
  };
  const answer = mayBeResult ? answerOf(parts) : "";
  return {
    type: "recordReply",
    parts,
    usage,
    model: history.model,
    ordered: tools.orderedCalls(calls.map(({ tool }) => tool)),
    checked: outputSchema && answer ? checkResult(outputSchema, answer) : undefined,
    fault: errorByReason[reason],
  };
}
