import type { ProcessOutput } from "@/server/core/processes";
import type { ProcessesPort } from "@/server/core/processes-port";
import { refuse, type Result } from "@/server/core/refusal";
import { processesOf } from "@/server/core/state";
import type { RunnerDeps } from "@/server/runner/deps";
import type { HostCalls } from "./host-calls";
import type { HostCall } from "./relay";

type StopRequest = Parameters<ProcessesPort["stop"]>[1];

/** Runs another server's call about a background process. It gives undefined for a call about anything else. */
export function serveProcesses(local: ProcessesPort, { name, args: [taskId, request] }: HostCall, signal: AbortSignal) {
  if (name === "processOutput") return local.output(taskId as string, request as number, signal);
  return name === "stopProcess" ? local.stop(taskId as string, request as StopRequest, signal) : undefined;
}

/** A port that works for any task, by passing each request about a running process to that process's host. */
export function forwardProcesses(
  local: ProcessesPort,
  calls: HostCalls,
  { ledger, host: here }: RunnerDeps,
): ProcessesPort {
  /** Gives null unless the process runs on another host. */
  async function forward(taskId: string, id: number, call: HostCall, signal: AbortSignal) {
    const task = await ledger.state(taskId);
    if (!task?.host || task.host === here || !processesOf(task).some((running) => running.id === id)) return null;
    const { result } = await calls.call(task.host, call, signal);
    if (result) return result as Result<ProcessOutput>;
    return refuse("unavailable", `The process runs on the host ${task.host}, which does not answer. Try again.`);
  }

  return {
    list: (taskId) => local.list(taskId),
    output: async (taskId, id, signal) =>
      (await forward(taskId, id, { name: "processOutput", args: [taskId, id] }, signal)) ??
      local.output(taskId, id, signal),
    stop: async (taskId, request, signal) =>
      (await forward(taskId, request.id, { name: "stopProcess", args: [taskId, request] }, signal)) ??
      local.stop(taskId, request, signal),
  };
}
