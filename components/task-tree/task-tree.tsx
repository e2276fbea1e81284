import { ChevronsDownUp, ChevronsUpDown, Columns2, ListFilter } from "lucide-react";
import Link from "next/link";
import { memo, useCallback, useMemo, useRef, useState } from "react";
import { defineCommand } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { isLive } from "@/components/data/board";
import { overlapLabels, useOverlaps } from "@/components/data/overlaps";
import { usePins } from "@/components/data/pins";
import { useSelection } from "@/components/data/selection";
import { useBoard, useForest, useLineage, useRunList } from "@/components/data/tasks";
import { Button, buttonClass } from "@/components/ui/button";
import { Notice, Skeleton } from "@/components/ui/notice";
import { FILTERS, isFilter, rowsOf, ruleOf, type Filter } from "./rows";
import { SelectionBar } from "./selection-bar";
import { FinishedRow, TaskRow } from "./task-row";
import { useRowCommands } from "./use-row-commands";

const FILTER_RUNS = defineCommand({ group: "Runs", label: "Filter the runs", keys: ["f"] });

const RUNS_A_PAGE = 250;

function NoRuns({ filter }: { filter: Filter }) {
  const hasArchived = useBoard(({ tasks, others }) => others || tasks.size > 0);
  if (filter === "All states" && hasArchived)
    return <Notice title="Every run is archived">The filter “Archived” lists them.</Notice>;
  if (filter === "All states")
    return <Notice title="No runs">Each task that you start appears here, with its subagents.</Notice>;
  return (
    <Notice title="Nothing matches">
      {filter === "Archived" ? "No run is archived." : `No run outside the archive is under “${filter}”.`}
    </Notice>
  );
}

export const TaskTree = memo(function TaskTree({ currentId }: { currentId: string | null }) {
  const forest = useForest();
  const selection = useSelection();
  const { pins } = usePins();
  const overlaps = useOverlaps();
  const overlapOf = useMemo(() => overlapLabels(overlaps), [overlaps]);
  const onScreen = new Set(useLineage(currentId ?? "").map(({ id }) => id));
  const [most, setMost] = useState(RUNS_A_PAGE);
  const [filter, setFilter] = useState<Filter>("All states");
  const { matches = isLive, list } = ruleOf(filter);
  const { showOlder, isLoading } = useRunList(list ?? { archived: false });
  const [folds, setFolds] = useState({ collapsed: false, toggled: new Map<string, boolean>() });
  const toggle = useCallback(
    (key: string, open: boolean) =>
      setFolds((before) => ({ ...before, toggled: new Map(before.toggled).set(key, open) })),
    [setFolds],
  );

  const roots =
    forest?.roots.filter(({ task, live }) => (task.archived && live === 0) === (filter === "Archived")) ?? [];
  const runs = roots
    .map((root) => ({ id: root.task.id, rows: rowsOf(root, { ...folds, filter, onScreen }) }))
    .filter(({ rows }) => rows.length > 0);
  const hasOlder = list !== null && (forest?.more ?? false);
  const isSearching = !forest || (isLoading && filter !== "All states" && runs.length === 0);
  const shownRuns = runs.filter(({ id }, index) => index < most || onScreen.has(id));
  const shownRows = shownRuns.flatMap(({ rows }) => rows);
  const links = useRowCommands(shownRows, currentId, toggle);
  const filterBox = useRef<HTMLSelectElement>(null);
  useCommand(
    FILTER_RUNS,
    () => filterBox.current?.focus(),
    () => filterBox.current?.checkVisibility() ?? false,
  );

  return (
    <>
      <div className="flex h-11 shrink-0 items-center border-b pr-2 pl-4">
        <h2 className="font-semibold">Runs</h2>
        <span className="mr-auto ml-2 text-muted">{forest && `${runs.length}${hasOlder ? "+" : ""}`}</span>
        {pins.length > 0 && (
          <Link
            href="/pinned"
            aria-label={`${pins.length} pinned`}
            title="Pinned tasks, side by side"
            className={buttonClass({ look: "quiet" })}
          >
            <Columns2 /> {pins.length}
          </Link>
        )}
        <span className="relative flex items-center text-secondary">
          <ListFilter className="pointer-events-none absolute left-2" />
          <select
            aria-label="Filter"
            ref={filterBox}
            value={filter}
            onChange={({ target }) => isFilter(target.value) && setFilter(target.value)}
            className="field-sizing-content h-control cursor-pointer appearance-none rounded-md bg-side pr-2 pl-7 text-meta font-medium hover:bg-chip max-md:h-10"
          >
            {Object.keys(FILTERS).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </span>
        <Button
          look="quiet"
          aria-label={folds.collapsed ? "Expand all" : "Collapse all"}
          className="px-1.5!"
          onClick={() => setFolds({ collapsed: !folds.collapsed, toggled: new Map() })}
        >
          {folds.collapsed ? <ChevronsUpDown /> : <ChevronsDownUp />}
        </Button>
      </div>
      <div className="relative grow overflow-y-auto">
        {isSearching && <Skeleton label="Loading runs" />}
        {!isSearching && runs.length === 0 && <NoRuns filter={filter} />}
        {shownRuns.map(({ id, rows }) => (
          <ul key={id} className="border-b py-1 last:border-0">
            {rows.map((row) =>
              row.kind === "task" ? (
                <TaskRow
                  key={row.node.task.id}
                  node={row.node}
                  depth={row.depth}
                  open={row.open}
                  current={row.node.task.id === currentId}
                  selected={selection.has(row.node.task.id)}
                  overlap={overlapOf.get(row.node.task.id)}
                  links={links}
                  onToggle={toggle}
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
        {(hasOlder || runs.length > most) && (
          <Button
            look="quiet"
            className="m-2"
            onClick={runs.length > most ? () => setMost(most + RUNS_A_PAGE) : showOlder}
          >
            Show older runs
          </Button>
        )}
      </div>
      {selection.size > 0 && forest && (
        <SelectionBar
          listed={[...forest.nodes.values()].flatMap(({ task }) => (isLive(task) && matches(task) ? task.id : []))}
          selected={[...selection].flatMap((id) => forest.nodes.get(id) ?? [])}
        />
      )}
    </>
  );
});
