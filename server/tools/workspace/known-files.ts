import type { TaskEvent } from "@/server/core/events";

/** What a task has been shown of each file, built from its log. */
export class KnownFiles {
  add(_event: TaskEvent): void {}
}
