import type { EventOf } from "@/server/core/events";
import type { TaskState } from "@/server/core/state";

/** The part of `reduce` for a task's mode and its run's rules. */
export function applyApprovals(
  task: TaskState,
  event: EventOf<"approvals.changed" | "rules.added" | "rule.revoked">,
): void {
  task.revived ||= task.outcome !== null;
  if (event.type === "approvals.changed") {
    task.approvals = event.approvals;
    return;
  }
  const changed = (kind: "allow" | "deny") => {
    const rules = task.runRules?.[kind] ?? [];
    return event.type === "rules.added"
      ? [...new Set([...rules, ...event[kind]])]
      : rules.filter((rule) => rule !== event.rule);
  };
  task.runRules = { allow: changed("allow"), deny: changed("deny") };
}
