import { useBoard } from "@/components/data/tasks";
import { headline } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import type { TaskAddress } from "./task-address";
import { TaskLink } from "./task-link";

/** A task's name within a sentence, as a link to it. */
export function NamedLink(address: TaskAddress) {
  const name = useBoard(({ tasks }) => {
    const task = tasks.get(address.taskId);
    return task && nameOf(task);
  });
  return (
    <TaskLink {...address} className="text-accent underline decoration-accent/40 underline-offset-2">
      <bdi>{name ? headline(name, 40) : "another task"}</bdi>
    </TaskLink>
  );
}
