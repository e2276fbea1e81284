import type { EventOf } from "@/server/core/events";
import type { TaskState } from "@/server/core/state";
import { startAgain } from "./lifecycle";
import { enter } from "./phases";

type RewindEvent = EventOf<"rewind.requested" | "task.rewound" | "task.undone" | "history.inherited">;

export function applyRewind(task: TaskState, event: RewindEvent): void {
  switch (event.type) {
    case "rewind.requested":
      task.rewinding = { ...event.order, by: event.by, step: event.step };
      if (event.order.host) task.host = event.order.host;
      task.ending = null;
      task.pausedBy = null;
      task.wrapUp = null;
      break;
    case "task.rewound":
      return goBack(task, event);
    case "task.undone":
      task.undoneBy = event.undoneBy;
      task.revived ||= task.outcome !== null;
      break;
    case "history.inherited":
      task.contextTokens = event.contextTokens;
      break;
  }
}

function goBack(task: TaskState, event: EventOf<"task.rewound">): void {
  const { by, step, at, undoneSteps, forgotten, returnsTo } = event;
  const { plan: _forHighlights, ...state } = event.state;
  // The rewind has lifted any earlier pause, wrap-up or cancel. These have come while it was under way.
  const { ending, pausedBy, wrapUp, revived } = task;
  if (task.rewinding?.host) delete task.host;
  startAgain(task, { by, at, retry: false });
  Object.assign(task, { ending, pausedBy, wrapUp, revived, undoneSteps, forgotten, ...state });
  task.rewinding = null;
  task.lastRewind = { by, step, at };
  task.progress = null;
  task.schemaError = null;
  task.resultRestored = false;
  if (!returnsTo) return;
  const { lastText, lastReply, earlierResults, isIdle } = returnsTo;
  Object.assign(task, { lastText, lastReply, earlierResults });
  if (isIdle) enter(task, "idle", at);
}
