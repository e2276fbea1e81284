import { ListChecks } from "lucide-react";
import { useCallback, useState } from "react";
import { useForest, useLineage, useOlderRuns } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { Notice, Skeleton } from "@/components/ui/notice";
import { rowsOf } from "./rows";
import { SelectionBar } from "./selection-bar";
import { FinishedRow, TaskRow } from "./task-row";

export function TaskTree({ currentId }: { currentId: string | null }) {
  const forest = useForest();
  const showOlder = useOlderRuns();
  const onScreen = new Set(useLineage(currentId ?? "").map(({ id }) => id));
  const [toggled, setToggled] = useState(new Map<string, boolean>());
  const toggle = useCallback(
    (key: string, open: boolean) => setToggled((before) => new Map(before).set(key, open)),
    [],
  );

  const [selection, setSelection] = useState<Set<string> | null>(null);
  const select = useCallback(
    (id: string, selected: boolean) =>
      setSelection((before) => new Set([...(before ?? []), id].filter((each) => selected || each !== id))),
    [setSelection],
  );

  return (
    <>
      <div className="flex h-11 shrink-0 items-center gap-2 border-b px-4">
        <h2 className="font-semibold">Runs</h2>
        <span className="text-muted">{forest && `${forest.roots.length}${forest.more ? "+" : ""}`}</span>
        {(selection || forest?.roots.some((root) => root.live > 0)) && (
          <Button look="quiet" className="-mr-2 ml-auto" onClick={() => setSelection(selection ? null : new Set())}>
            <ListChecks /> {selection ? "Done" : "Select"}
          </Button>
        )}
      </div>
      <div className="grow overflow-y-auto">
        {!forest && <Skeleton label="Loading runs" />}
        {forest?.roots.length === 0 && (
          <Notice title="No runs yet">Each task that you start appears here, with its subagents.</Notice>
        )}
        {forest?.roots.map((root) => (
          <ul key={root.task.id} className="border-b py-1 last:border-0">
            {rowsOf(root, toggled, onScreen).map((row) =>
              row.kind === "task" ? (
                <TaskRow
                  key={row.node.task.id}
                  node={row.node}
                  depth={row.depth}
                  open={row.open}
                  current={row.node.task.id === currentId}
                  onToggle={toggle}
                  selected={selection?.has(row.node.task.id)}
                  onSelect={select}
                />
              ) : (
                <FinishedRow
                  key={row.key}
                  nodes={row.nodes}
                  depth={row.depth}
                  open={row.open}
                  onClick={() => toggle(row.key, !row.open)}
                />
              ),
            )}
          </ul>
        ))}
        {forest?.more && (
          <Button look="quiet" className="m-2" onClick={showOlder}>
            Show older runs
          </Button>
        )}
      </div>
      {selection && forest && (
        <SelectionBar nodes={[...forest.nodes.values()]} selection={selection} onChange={setSelection} />
      )}
    </>
  );
}
