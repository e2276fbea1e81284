import { clsx } from "clsx";
import { useState } from "react";
import { flatten, forestOf, isLive } from "@/components/data/board";
import { useTimeline } from "@/components/data/reports";
import { useSelection } from "@/components/data/selection";
import { useBoard } from "@/components/data/tasks";
import { useElapsed } from "@/components/ui/age";
import { Notice, Skeleton } from "@/components/ui/notice";
import type { TaskSummary } from "@/server/core/shapes";
import { LaneView, MARKS, SPANS, UNDONE_LOOK } from "./lane";
import { scaleOf } from "./scale";
import { Spend } from "./spend";

const RANGES = { "Whole run": Infinity, "Last hour": 3600, "Last 10 minutes": 600, "Last minute": 60 };

/** The timeline of the whole run that a task belongs to, with one lane for each task. */
export function Timeline({ task }: { task: TaskSummary }) {
  const run = useBoard((board) => forestOf(board).nodes.get(task.rootId));
  const { data, error, failureReason } = useTimeline(task.rootId);
  const selection = useSelection();
  const [range, setRange] = useState(Infinity);
  const [showsUndone, setShowsUndone] = useState(false);
  const elapsed = useElapsed(run?.task.createdAt ?? task.createdAt, Math.ceil);
  const fault = error ?? failureReason;
  if (!run || !data)
    return fault ? (
      <Notice title="The timeline could not be loaded">{fault.message}</Notice>
    ) : (
      <div className="grow">
        <Skeleton label="Loading the timeline" />
      </div>
    );

  const nodes = flatten(run);
  const lanes = new Map(data.lanes.map((lane) => [lane.taskId, lane]));
  const start = Date.parse(run.task.createdAt);
  const end =
    run.live > 0 ? start + elapsed * 1000 : Math.max(...nodes.map((node) => Date.parse(node.task.activity.since)));
  const scale = scaleOf(Math.max(start, end - range * 1000), end);
  const depths = new Map<string | null, number>([[null, -1]]);
  for (const node of nodes) depths.set(node.task.id, (depths.get(node.task.parentId) ?? 0) + 1);

  return (
    <section
      aria-label="Timeline"
      className="flex min-h-0 grow flex-col overflow-x-hidden [--columns:10rem_minmax(0,1fr)]"
    >
      <div className="flex flex-wrap items-center gap-x-4 gap-y-1 px-5 pt-3 pb-2 text-meta text-secondary @max-xl:px-3">
        {Object.values(SPANS).map(({ words, look }) => (
          <span key={words} className="flex items-center gap-1.5">
            <span className={clsx("w-4", look)} /> {words}
          </span>
        ))}
        {Object.entries(MARKS).map(([words, mark]) => (
          <span key={words} className="flex items-center gap-1">
            {mark} {words.replace(" or approval", "")}
          </span>
        ))}
        {nodes.some((node) => node.task.undoneSteps.length > 0) && (
          <label className="flex items-center gap-1.5 max-md:min-h-9">
            <input
              type="checkbox"
              checked={showsUndone}
              onChange={() => setShowsUndone(!showsUndone)}
              className="size-3.5 accent-accent-solid"
            />
            Unfold what was undone <span className={clsx("w-4", UNDONE_LOOK)} />
          </label>
        )}
      </div>
      <div className="grid grid-cols-(--columns) items-center px-5 text-badge text-muted tabular-nums @max-xl:px-3">
        <select
          aria-label="Time range"
          onChange={({ target }) => setRange(Number(target.value))}
          className="-ml-1 field-sizing-content h-6 w-fit rounded-md bg-centre text-meta font-medium text-secondary"
        >
          {Object.entries(RANGES).map(([name, seconds]) => (
            <option key={name} value={seconds}>
              {name}
            </option>
          ))}
        </select>
        <div className="relative h-4">
          {scale.ticks.map(({ at, label }) => (
            <span
              key={at}
              style={{ left: `${scale.x(at)}%` }}
              className="absolute -translate-x-1/2 @max-xl:even:hidden"
            >
              {label}
            </span>
          ))}
          <span className="absolute -right-2 font-semibold text-primary">{run.live > 0 ? "Now" : "End"}</span>
        </div>
      </div>
      <div className="min-h-32 grow overflow-x-hidden overflow-y-auto px-5 pb-3 @max-xl:shrink-0 @max-xl:px-3">
        <div className="relative isolate min-h-full">
          <div className="pointer-events-none absolute inset-y-0 right-0 left-40 border-r border-field">
            {scale.ticks.map(({ at }) => (
              <span key={at} style={{ left: `${scale.x(at)}%` }} className="absolute inset-y-0 border-l" />
            ))}
          </div>
          <ul className="relative pt-1 pb-6">
            {nodes
              .filter(({ task: each }) => showsUndone || !each.undone || each.id === task.id || isLive(each))
              .map(({ task: each }) => (
                <LaneView
                  key={each.id}
                  task={each}
                  depth={depths.get(each.id) ?? 0}
                  lane={lanes.get(each.id)}
                  scale={scale}
                  showsUndone={showsUndone}
                  highlighted={selection.has(each.id) || (each.id === task.id && each.parentId !== null)}
                />
              ))}
          </ul>
        </div>
      </div>
      <Spend run={run} lanes={data.lanes} scale={scale} />
    </section>
  );
}
