import type { ChangesPort, SubagentChangesPort } from "@/server/core/changes";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { folderOf, type TaskState } from "@/server/core/state";
import type { RunnerDeps } from "@/server/runner/deps";
import type { HostCalls } from "./host-calls";
import type { HostCall } from "./relay";

export type ChangePorts = { changes: ChangesPort; subagentChanges: SubagentChangesPort };

/** The ports of this host, and the way to tell which host has a task's changes. */
export type LocalChanges = ChangePorts & { hostWithChangesOf: (task: TaskState) => string | undefined };

/** What one server can have another do. Each takes a task's id, a request that is plain JSON, and a signal. */
function operationsOf({ changes, subagentChanges }: ChangePorts) {
  return {
    ...changes,
    listForAgent: (id: string, agent: TaskState, signal: AbortSignal) => subagentChanges.list(agent, id, signal),
    mergeForAgent: (id: string, { agent, version }: { agent: TaskState; version: string }, signal: AbortSignal) =>
      subagentChanges.merge(agent, id, version, signal),
    /** Only the agent's own server can continue the task in its name, so this gives the text for that. */
    async markConflicts(id: string, _: null, signal: AbortSignal): Promise<Result<string>> {
      let request = "";
      const marked = await subagentChanges.resolve(id, async (text) => accept((request = text)), signal);
      return marked.error ? marked : accept(request);
    },
  };
}

type Operations = ReturnType<typeof operationsOf>;
type Name = keyof Operations;
type Operation = (id: string, request: unknown, signal: AbortSignal) => Promise<Result<unknown>>;

const READS = new Set<Name>(["list", "patch", "file", "lines", "paths", "previewRewind", "listForAgent"]);
const MERGES = new Set<Name>(["merge", "mergeForAgent"]);

/** Runs an operation on this host, for another server. */
export function serveChanges(local: ChangePorts) {
  const operations = operationsOf(local);
  return async ({ name, args: [id, request] }: HostCall, signal: AbortSignal) =>
    (operations[name as Name] as Operation)(id as string, request, signal);
}

/** Ports that work for any task, by passing each request to the host that has that task's changes. */
export function forwardChanges(local: LocalChanges, calls: HostCalls, { ledger, host: here }: RunnerDeps): ChangePorts {
  const runHere = serveChanges(local);

  /** Null unless another host has the task's changes. */
  async function elsewhere(id: string): Promise<{ task: TaskState; host: string } | null> {
    const task = await ledger.state(id);
    const host = task && local.hostWithChangesOf(task);
    return host && host !== here ? { task, host } : null;
  }

  async function run(name: Name, id: string, request: unknown, signal: AbortSignal, agent?: TaskState) {
    const call = { name, args: [id, request] };
    const found = await elsewhere(id);
    if (!found) return runHere(call, signal);
    const { task, host } = found;
    // The other host would not find the agent's checkout, and so would take the person's branch for the target.
    if (agent && task.isolated && folderOf(agent) !== agent.workspace)
      return refuse(
        "unsupported",
        `Its checkout is on the host ${host} and yours is on ${here}, so its work cannot be compared with your files or merged into them.`,
      );

    const reply = await calls.call(host, call, signal);
    if (reply.result) return reply.result;
    const silent = `The task's changes are on the host ${host}, which does not answer.`;
    if (READS.has(name)) return refuse("unavailable", `${silent} Try again once it is back.`);
    if (!reply.wasSent) return refuse("unavailable", `${silent} Nothing was changed. Try again once it is back.`);
    if (MERGES.has(name) && (await ledger.state(id))?.worktree?.merge?.status === "merged") return accept(null);
    return refuse(
      "outcome_unknown",
      `The host ${host} was sent this request and has not answered, so it may or may not have been carried out. Look at the task's changes once that host is back.`,
    );
  }

  function forwarded<N extends Name>(name: N, agent?: TaskState): Operations[N] {
    const operation: Operation = (id, request, signal) => run(name, id, request, signal, agent);
    return operation as Operations[N];
  }

  return {
    changes: {
      list: forwarded("list"),
      patch: forwarded("patch"),
      file: forwarded("file"),
      lines: forwarded("lines"),
      paths: forwarded("paths"),
      previewRewind: forwarded("previewRewind"),
      revert: forwarded("revert"),
      merge: forwarded("merge"),
      resolve: forwarded("resolve"),
      discard: forwarded("discard"),
    },
    subagentChanges: {
      list: (agent, id, signal) => forwarded("listForAgent", agent)(id, agent, signal),
      patch: forwarded("patch"),
      async resolve(id, continueWith, signal) {
        if (!(await elsewhere(id))) return local.subagentChanges.resolve(id, continueWith, signal);
        const marked = await forwarded("markConflicts")(id, null, signal);
        const continued = marked.error ? marked : await continueWith(marked.value);
        return continued.error ? continued : accept(null);
      },
      merge: (agent, id, version, signal) => forwarded("mergeForAgent", agent)(id, { agent, version }, signal),
    },
  };
}
