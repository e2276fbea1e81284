import type { CallResult, DriverCommand } from "@/server/core/commands";
import { LIMITS } from "@/server/core/limits";
import { DEEPEST_JSON } from "@/server/core/nesting";
import { ClaimLost, type CallWatch, type Scope, type TaskPort } from "@/server/core/ports";
import { readyCalls } from "@/server/core/readiness";
import { errorText } from "@/server/core/refusal";
import { parseInput } from "@/server/core/reply";
import { approvalsOf, folderOf, isOver, type OpenCall } from "@/server/core/state";
import { cutToBytes } from "@/server/core/text";
import { abortable } from "@/server/tools/abortable";
import { shellTool } from "@/server/tools/shell/shell-tool";
import { settle, type Action, type ActionContext, type RunTool, type Tool } from "@/server/tools/tool";
import { OutdatedApproval, ToolError } from "@/server/tools/tool-error";
import { checkApproval } from "./loop/approval";
import type { LoopContext } from "./loop/context";
import { resultBytesOf } from "./loop/window";

type Input = Record<string, unknown>;

/** How often an approval is looked at again, when the file changes just as the call starts. */
const APPROVAL_TRIES = 3;

const NOT_RUN: CallResult = { outcome: "stopped", output: "Not run: the step was interrupted first." };

/** Commits a write that may give the step its last result. */
type CommitResult = (write: (scope: Scope) => Promise<unknown>) => Promise<unknown>;

/** Runs the step's calls side by side as each becomes ready. It returns when all have a result or are waiting. */
export async function runCalls(loop: LoopContext, commit: CommitResult): Promise<void> {
  const { task } = loop;
  const running = new Map<number, Promise<void>>();
  while (true) {
    for (const call of isEnding(task) ? [] : readyCalls(task.state)) {
      if (running.has(call.index) || running.size >= LIMITS.callsAtOnce) continue;
      const run = task.guard(call.index, (signal) => runCall(loop, call, signal, commit));
      running.set(
        call.index,
        run.then(() => void running.delete(call.index)),
      );
    }
    if (running.size === 0) return;
    await Promise.race([task.changed(), ...running.values()]);
  }
}

const isEnding = (task: TaskPort): boolean => task.stopping || isOver(task.state);

async function runCall(loop: LoopContext, call: OpenCall, signal: AbortSignal, commit: CommitResult): Promise<void> {
  const { task } = loop;
  const finish = async (result: CallResult) => {
    // At a shutdown, the release decides what becomes of a call that was cut short.
    if (task.stopping && signal.aborted) return;
    const command = finishing(call, fitForModel(loop, result));
    await commit((scope) => scope.apply(scope.self(), command));
  };

  // A call that has waited still owes its result, such as the id of the child that it started.
  if (signal.aborted && !call.woken) return finish(NOT_RUN);
  const prepared = await prepare(loop, call, signal).catch((error: unknown) =>
    signal.aborted ? NOT_RUN : failure(error),
  );
  if ("outcome" in prepared) return finish(prepared);
  const { tool, input } = prepared;
  if (tool.effect === "run") return void (await commit((scope) => callRunTool(loop, scope, call, tool, input)));

  const context: ActionContext = {
    ...loop.tools.services,
    mayWrite: "nothing",
    task,
    call: call.index,
    workspace: folderOf(task.state),
    signal,
    resultBytes: resultBytesOf(loop),
    files: loop.history.files,
    showOutput: (tail: string) => task.showOutput(call.index, tail),
  };
  const result = await act(loop, call, tool, input, context);
  if (result) await finish(result);
}

/** Runs an action once it is allowed. It gives no result while the call waits for a person, or if the task has ended. */
async function act(
  loop: LoopContext,
  call: OpenCall,
  tool: Tool & Action,
  input: Input,
  context: ActionContext,
): Promise<CallResult | undefined> {
  const { task } = loop;
  let noCheckpoint: string | undefined;
  for (let tries = 1; ; tries += 1) {
    let watch: CallWatch | undefined;
    let hasStarted = tool.effect === "reads";
    try {
      if (tool.effect !== "reads") {
        const allowedIn = approvalsOf(task.state);
        const permission = await checkApproval(loop, call, { tool, input, noCheckpoint }, context);
        if (permission.ask) {
          const refusal = await task.record(permission.ask);
          return refusal && { outcome: "stopped", output: `Not run. ${refusal.error.message}` };
        }
        watch = permission.mayWrite === "nothing" ? undefined : await watchCall(loop, tool, input, context);
        if (permission.needsCheckpoint && watch?.failure) {
          noCheckpoint = watch.failure;
          continue;
        }
        const refusal = await task.record({ type: "startCall", call: call.index, allowedIn });
        if (refusal?.error.code === "conflict") continue;
        if (refusal) return;
        hasStarted = true;
        context.approved = permission.approved;
        context.mayWrite = permission.mayWrite;
      }
      const result = await tool.run(input, context);
      return typeof result === "string" ? { outcome: "ok", output: result } : result;
    } catch (error) {
      if (error instanceof ClaimLost) throw error;
      if (error instanceof OutdatedApproval && tries < APPROVAL_TRIES) continue;
      if (!context.signal.aborted) return failure(error);
      if (!hasStarted) return NOT_RUN;
      const doubt = tool.effect === "reads" ? "" : " It may or may not have taken effect.";
      return { outcome: "stopped", output: `Interrupted while it ran.${doubt}` };
    } finally {
      await watch?.end();
    }
  }
}

/** Takes the checkpoint before a call, if the call can change files. */
async function watchCall(
  { task, watchFiles }: LoopContext,
  tool: Action,
  input: Input,
  context: ActionContext,
): Promise<CallWatch | undefined> {
  if (tool.effect !== "writes" && !tool.mayWriteFiles) return undefined;
  const files = await tool.changesOnly?.(input, context);
  const cause = files ? "fileTool" : tool === shellTool ? "command" : "otherTool";
  return watchFiles(task.state, { cause, files, signal: context.signal });
}

/** Masks a result, and cuts it to the model's room. People can still load the whole. */
function fitForModel(loop: LoopContext, result: CallResult): CallResult {
  const masked = loop.mask(result.output);
  const output = cutToBytes(masked, resultBytesOf(loop));
  return { ...result, output, whole: result.whole ? loop.mask(result.whole) : masked };
}

async function prepare(
  { history, tools, task }: LoopContext,
  call: OpenCall,
  signal: AbortSignal,
): Promise<{ tool: Tool; input: Input }> {
  const offered = history.add(task.takeEvents()).offered;
  if (!offered.includes(call.tool))
    throw new ToolError(`There is no tool ${call.tool}. Your tools are: ${offered.join(", ")}.`);
  if (tools.isDenied(call.tool)) throw new ToolError(`The operator's rules deny ${call.tool}.`);
  const input = parseInput(history.call(call.index)?.input ?? "");
  if (!input)
    throw new ToolError(
      `The arguments were not a JSON object of at most ${DEEPEST_JSON} levels. If they were cut off, send less at a time.`,
    );
  const finding = tools.find(history.assignment, call.tool);
  const tool = await (call.woken ? finding : abortable(finding, signal));
  if (!tool) throw new ToolError(`${call.tool} is no longer available.`);
  return { tool, input };
}

async function callRunTool(
  loop: LoopContext,
  scope: Scope,
  call: OpenCall,
  tool: RunTool,
  input: Input,
): Promise<void> {
  const { history } = loop;
  const self = scope.self();
  const current = self.calls.find(({ index }) => index === call.index);
  if (self.ending || self.rewinding || !current) return;
  const { assignment, offered } = history;
  const context = {
    scope,
    call: current,
    agent: assignment.agent,
    offered,
    resultBytes: resultBytesOf(loop),
    recentContext: () => history.recent(),
  };
  const command = current.interrupted && !current.woken ? finishing(call, NOT_RUN) : await settle(tool, input, context);
  await scope.apply(scope.self(), command);
}

const finishing = (call: OpenCall, result: CallResult): DriverCommand => ({
  type: "finishCall",
  call: call.index,
  ...result,
});

const failure = (error: unknown): CallResult => ({ outcome: "error", output: errorText(error) });
