import { defineCommand } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { isLive } from "@/components/data/board";
import { useCan } from "@/components/data/me";
import { select, useSelection } from "@/components/data/selection";
import { openTask } from "@/components/navigation/open-task";
import { useElements, type Elements } from "@/components/ui/use-elements";
import type { Row } from "./rows";

const NEXT_TASK = defineCommand({ group: "Runs", label: "Next task", keys: ["j"] });
const PREVIOUS_TASK = defineCommand({ group: "Runs", label: "Previous task", keys: ["k"] });
const FOLD = defineCommand({ group: "Runs", label: "Fold or unfold its subagents", keys: ["z"] });
const SELECT = defineCommand({ group: "Runs", label: "Select it, for a broadcast", keys: ["x"], forOperators: true });

/** The commands that move among the rows, or act on the open task's row. The rows put their links in the result. */
export function useRowCommands(
  rows: Row[],
  currentId: string | null,
  toggle: (taskId: string, open: boolean) => void,
): Elements {
  const links = useElements();
  const selection = useSelection();
  const operates = useCan("operator");
  const taskRows = rows.filter((row) => row.kind === "task");
  const index = taskRows.findIndex(({ node }) => node.task.id === currentId);
  const current = taskRows[index];

  // A phone hides the runs while it shows a task.
  const rowIsVisible = () => links.get(currentId ?? "")?.checkVisibility() ?? false;

  function move(by: 1 | -1): void {
    const taskId = taskRows[current ? index + by : 0]?.node.task.id;
    if (!taskId) return;
    openTask({ taskId });
    links.get(taskId)?.focus();
  }

  useCommand(NEXT_TASK, () => move(1));
  useCommand(PREVIOUS_TASK, () => move(-1));
  useCommand(
    FOLD,
    () => current && toggle(current.node.task.id, !current.open),
    () => current !== undefined && current.node.children.length > 0 && rowIsVisible(),
  );
  useCommand(
    SELECT,
    () => currentId && select(currentId, !selection.has(currentId)),
    () => operates && current !== undefined && isLive(current.node.task) && rowIsVisible(),
  );
  return links;
}
