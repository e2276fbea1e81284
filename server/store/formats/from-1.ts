import type { Upgrade } from "./upgrade";

// These types name only the fields of format 1 that change. They must not follow later changes to the core's types.

type Agent = { retry: object };

/** Format 1 named the driver inside `external`, which the built-in loop did not have. */
type Driven = { external?: { driver: keyof typeof DRIVERS } };

type Event =
  | ({ type: "task.created"; agent: Agent } & Driven)
  | { type: "agent.created"; agent: Agent }
  | { type: "cancel.requested"; seq: number; at: string; reason: string | null; failure?: boolean }
  | { type: "task.continued" | "request.failed" | "history.compacted" | "any other" };

type State = Driven & {
  error: string | null;
  /** Format 1 also used a cancel, marked `failure`, to keep a failed task live until its worktree was saved. */
  cancel: { by: object; reason: string | null; failure?: boolean } | null;
  misfit: string | null;
  retry: object | null;
  worktree: object | null;
} & Turn;

/** The fields that tell how the latest reply left a task. */
type Turn = {
  outcome: string | null;
  phase: string;
  lastText: string;
  external?: object;
  calls: unknown[];
  liveChildren: unknown[];
  notices: unknown[];
};

const DRIVERS = {
  model: { runsOn: "worker", survivesRestart: false, tiedToHost: false, answersSubagents: true },
  acp: { runsOn: "worker", survivesRestart: false, tiedToHost: true, answersSubagents: false },
  "acp-subagent": { runsOn: "elsewhere", survivesRestart: false, tiedToHost: true, answersSubagents: false },
  gptme: { runsOn: "elsewhere", survivesRestart: true, tiedToHost: true, answersSubagents: false },
  attached: { runsOn: "elsewhere", survivesRestart: true, tiedToHost: false, answersSubagents: false },
  mcp: { runsOn: "elsewhere", survivesRestart: true, tiedToHost: false, answersSubagents: true },
};

function driverFields(stored: Driven) {
  if (!stored.external) return { driver: { name: "model", ...DRIVERS.model } };
  const { driver: name, ...external } = stored.external;
  return { driver: { name, ...DRIVERS[name] }, external };
}

const agent = (stored: Agent) => ({ ...stored, retry: { waitsWhenBusy: false, ...stored.retry } });

function endingOf({ error, cancel }: Pick<State, "error" | "cancel">) {
  if (error !== null || cancel?.failure) return { outcome: "failed", reason: error ?? cancel?.reason ?? "" };
  return cancel && { outcome: "cancelled", by: cancel.by, reason: cancel.reason };
}

/** Format 1 did not store this. It is what keeps a task's report when a waiting message starts another turn. */
function lastReplyOf(task: Turn, misfit: string | null) {
  if (task.outcome === "failed" || task.outcome === "cancelled") return null;
  // Any reply of an external agent may be its last, until a call follows it.
  const mayBeLast = task.external !== undefined && task.phase === "calls" && task.calls.length === 0;
  if (task.phase !== "idle" && !mayBeLast) return null;
  if (!task.lastText.trim()) return task.external ? null : "empty";
  return misfit === null && task.liveChildren.length + task.notices.length === 0 ? "result" : null;
}

export const fromFormat1: Upgrade = {
  event(event: Event) {
    switch (event.type) {
      case "task.created":
        return { private: false, beforeCheckpoints: true, ...event, ...driverFields(event), agent: agent(event.agent) };
      case "agent.created":
        return { ...event, agent: agent(event.agent) };
      case "cancel.requested":
        return event.failure ? { seq: event.seq, at: event.at, type: "failure.detected", error: event.reason } : event;
      case "task.continued":
        return { retry: false, ...event };
      case "request.failed":
        return { busy: false, ...event };
      case "history.compacted":
        return { keepsUnread: false, ...event };
      case "any other":
      default:
        return event;
    }
  },

  state: ({ error, cancel, misfit, retry, ...state }: State) => ({
    private: false,
    hostGone: false,
    failureDismissed: false,
    highlights: { plan: null, message: null, subjects: [] },
    lastReply: lastReplyOf(state, misfit),
    emptyReplies: 0,
    earlierResults: [],
    resultRestored: false,
    beforeCheckpoints: true,
    changes: null,
    unsentNotes: [],
    mergedAt: null,
    discardedAt: null,
    rewinding: null,
    lastRewind: null,
    undoneSteps: [],
    forgotten: [],
    undoneBy: null,
    recentSteps: null,
    standing: [],
    ...state,
    worktree: state.worktree && { preparing: false, merge: null, ...state.worktree },
    ...driverFields(state),
    ending: endingOf({ error, cancel }),
    schemaError: misfit,
    retry: retry && { waitedSeconds: 0, ...retry },
  }),
};
