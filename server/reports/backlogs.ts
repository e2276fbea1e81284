import { Backlog, BACKLOG_PAGE, endingToRead, type ReadMark } from "@/server/core/attention";
import type { TaskState } from "@/server/core/state";
import type { Reader } from "@/server/core/team";
import type { Store } from "@/server/store/store";

/** The runs that have a person's latest unread, unmerged and failed tasks, and the backlogs that go further back. */
export async function readBacklogs(store: Store, reader: Reader) {
  const rootIds: string[] = [];
  const overflows: Backlog[] = [];
  for (const backlog of Backlog.options) {
    const ids = await store.readMarks.backlogRunIds(reader, backlog, BACKLOG_PAGE + 1);
    rootIds.push(...ids.slice(0, BACKLOG_PAGE));
    if (ids.length > BACKLOG_PAGE) overflows.push(backlog);
  }
  return { rootIds, overflows };
}

/** Call it after reading the tasks. An ending commits with its unread mark, so it then cannot pass for read. */
export async function readMarksOf(store: Store, { id: account }: Reader, tasks: TaskState[]): Promise<ReadMark[]> {
  const rows = await store.readMarks.ofTasks(
    account,
    tasks.map(({ id }) => id),
  );
  const byTask = new Map(rows.map((row) => [row.taskId, row]));
  return tasks.flatMap((task) => {
    const row = byTask.get(task.id);
    const endedAt = (!row?.unreadSince && endingToRead(task)?.at) || null;
    return endedAt || row?.step ? { taskId: task.id, step: row?.step ?? 0, endedAt } : [];
  });
}
