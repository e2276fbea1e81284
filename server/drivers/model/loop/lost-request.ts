import type { TaskEvent } from "@/server/core/events";

/** The events after which a request is no longer open, and has been counted if it cost anything. */
const CLOSES_REQUEST = new Set<TaskEvent["type"]>([
  "reply.recorded",
  "reply.interrupted",
  "request.failed",
  "request.charged",
  "task.released",
  "task.failed",
]);

/** Whether a crash cut off the log's latest request, which has yet to be counted. */
export function hasLostRequest(log: TaskEvent[]): boolean {
  const opened = log.findLastIndex(({ type }) => type === "step.opened");
  const since = opened < 0 ? [] : log.slice(opened).map(({ type }) => type);
  const crashed = since.indexOf("task.recovered");
  if (crashed < 0 || since.includes("request.charged")) return false;
  return !since.slice(0, crashed).some((type) => CLOSES_REQUEST.has(type));
}
