import { latestOfEach, type InstructionFile } from "@/server/core/instructions";
import type { TaskState } from "@/server/core/state";
import type { Store } from "@/server/store/store";

/** The files of instructions and the skills that were found for a task, in the order of their finding. */
export async function readInstructionFiles(store: Store, task: TaskState): Promise<InstructionFile[]> {
  const files: InstructionFile[] = [];
  for (const seq of task.instructionsAt ?? []) {
    const [event] = await store.events(task.id, seq - 1, 1);
    if (event?.type === "task.briefed") files.push(...(event.instructions ?? []));
    if (event?.type === "note.queued") files.push(...(event.instructions?.files ?? []));
  }
  return latestOfEach(files);
}
