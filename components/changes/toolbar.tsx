import { ListTree } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { LineCounts } from "@/components/ui/line-counts";
import type { Changes, StepRange } from "@/server/core/changes";
import type { TaskSummary } from "@/server/core/shapes";
import { count } from "@/server/core/text";
import { BranchActions } from "./branch-actions";

type Props = {
  task: TaskSummary;
  range: StepRange;
  /** Of the chosen steps. Undefined until they have loaded. */
  changes: Changes | undefined;
  rangePicker: ReactNode;
  /** In a narrow pane, the list of files covers the diff while it is open. */
  isListOpen: boolean;
  onToggleList: () => void;
};

export function Toolbar({ task, range, changes, rangePicker, isListOpen, onToggleList }: Props) {
  const files = changes?.files ?? [];
  const total = (field: "additions" | "deletions") => files.reduce((sum, file) => sum + file[field], 0);
  const summary = (
    <>
      {count(files.length, "file")} <LineCounts additions={total("additions")} deletions={total("deletions")} />
    </>
  );
  return (
    <div className="relative flex min-h-11 shrink-0 flex-wrap items-center gap-2 border-b px-5 py-1.5 max-md:*:[--spacing-control:36px] @max-xl:gap-y-1 @max-xl:px-3">
      {rangePicker}
      {files.length > 0 && (
        <>
          <span className="flex gap-2 text-meta text-muted @max-3xl:hidden">{summary}</span>
          <Button
            look={isListOpen ? "tinted" : "plain"}
            className="@3xl:hidden"
            aria-expanded={isListOpen}
            onClick={onToggleList}
          >
            <ListTree /> {summary}
          </Button>
        </>
      )}
      {changes && <BranchActions task={task} range={range} changes={changes} />}
    </div>
  );
}
