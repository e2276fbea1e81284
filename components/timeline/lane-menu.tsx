import { GitFork, History } from "lucide-react";
import { askToFork, askToRewind } from "@/components/data/rewinds";
import { Menu, MENU_ITEM } from "@/components/ui/menu";

/** A lane's bars are too small for a finger, and take no focus, so this leaves the step to be picked in the dialog. */
export function LaneMenu({ taskId, name }: { taskId: string; name: string }) {
  return (
    <div className="mr-1 flex [&>button]:h-8 md:[&>button]:h-6">
      <Menu label={`Rewind or fork ${name}`}>
        <button type="button" className={MENU_ITEM} onClick={() => askToRewind(taskId)}>
          <History /> Rewind…
        </button>
        <button type="button" className={MENU_ITEM} onClick={() => askToFork(taskId)}>
          <GitFork /> Fork…
        </button>
      </Menu>
    </div>
  );
}
