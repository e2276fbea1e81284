import { clsx } from "clsx";
import { Diamond, Triangle } from "lucide-react";
import { useState } from "react";
import { isLive } from "@/components/data/board";
import { useCanGoBack } from "@/components/data/rewinds";
import { TaskLink } from "@/components/navigation/task-link";
import { StepActions } from "@/components/rewinds/step-actions";
import { plain, timeTaken } from "@/components/ui/format";
import { StatusIcon } from "@/components/ui/status-icon";
import { isInSpans } from "@/server/core/lineage";
import { stepsInWords } from "@/server/core/moments";
import type { Lane, Mark, Span } from "@/server/core/reports";
import type { TaskSummary } from "@/server/core/shapes";
import { nameOf } from "@/server/core/views";
import { LaneMenu } from "./lane-menu";
import type { Scale } from "./scale";

export const SPANS: Record<Span["kind"], { words: string; look: string }> = {
  model: { words: "Model", look: "z-10 h-3 rounded-xs border-x border-centre bg-accent-solid" },
  tool: { words: "Tool", look: "h-1.5 bg-field" },
  person: { words: "Waiting on a person", look: "h-4 rounded-xs border border-amber-mark bg-amber-tint" },
  agents: { words: "Waiting on agents", look: "border-t-2 border-dotted border-field" },
};

export const UNDONE_LOOK = "h-3 rounded-xs border border-dashed border-field bg-chip";

export const MARKS = {
  Message: <Triangle className="size-2.5! rotate-180 fill-current" />,
  Queued: <Triangle className="size-2.5! rotate-180 fill-centre" strokeWidth={3} />,
  "Question or approval": <Diamond className="size-3! fill-current text-amber-mark" />,
};

/** Spans narrower than this share of the chart are drawn together with their neighbours of the same kind. */
const FINEST = 0.6;

type Bar = Pick<Span, "kind" | "step"> & { left: number; right: number; seconds: number };

function barsOf(spans: Span[], { from, to, x }: Scale): Bar[] {
  const bars: Bar[] = [];
  const latest = new Map<Span["kind"], Bar>();
  for (const { kind, step, ...span } of spans) {
    const start = Date.parse(span.from);
    const end = span.to ? Date.parse(span.to) : to;
    if (end < from) continue;
    const bar = { kind, step, left: x(start), right: x(end), seconds: (end - start) / 1000 };
    const last = latest.get(kind);
    if (last && bar.right - last.left < FINEST)
      Object.assign(last, { right: bar.right, seconds: last.seconds + bar.seconds });
    else {
      bars.push(bar);
      latest.set(kind, bar);
    }
  }
  return bars;
}

/** The task's step stays the same between a rewind and its next request, but what it does then is not undone. */
const isUndone = ({ undoneSteps, lastRewind }: TaskSummary, { step, from, to }: Span): boolean =>
  isInSpans(undoneSteps, step) && to !== null && from < (lastRewind?.at ?? "");

/** One bar for each run of undone steps. */
function foldsOf(task: TaskSummary, undone: Span[], scale: Scale) {
  return task.undoneSteps.flatMap((steps) => {
    const bars = barsOf(
      undone.filter(({ step }) => isInSpans([steps], step)),
      scale,
    );
    const [first] = bars;
    return first ? { steps, left: first.left, right: Math.max(...bars.map(({ right }) => right)) } : [];
  });
}

const markName = ({ kind, step }: Mark) =>
  kind === "question" ? "Question or approval" : step === null ? "Queued" : "Message";

type Props = {
  task: TaskSummary;
  depth: number;
  lane: Lane | undefined;
  scale: Scale;
  highlighted: boolean;
  showsUndone: boolean;
};

export function LaneView({ task, depth, lane, scale, highlighted, showsUndone }: Props) {
  const name = plain(nameOf(task));
  const { undone = [], kept = [] } = Object.groupBy(lane?.spans ?? [], (span) =>
    isUndone(task, span) ? "undone" : "kept",
  );
  const bars = barsOf(showsUndone ? (lane?.spans ?? []) : kept, scale);
  const folds = foldsOf(task, undone, scale);
  const end = Math.max(bars.at(-1)?.right ?? 0, folds.at(-1)?.right ?? 0);
  const canGoBack = useCanGoBack(task.id) && task.step > 0;
  const [pointed, setPointed] = useState<{ step: number; at: number } | null>(null);
  const ended = !isLive(task);
  return (
    <li
      aria-label={name}
      onPointerLeave={() => setPointed(null)}
      className={clsx(
        "-mx-2 grid h-8 grid-cols-(--columns) items-center rounded-sm px-2",
        highlighted && "bg-accent-tint",
      )}
    >
      <div className="flex items-center">
        <TaskLink
          taskId={task.id}
          style={{ paddingLeft: depth * 12 }}
          className={clsx(
            "flex min-w-0 grow items-center gap-1.5 pr-2 text-meta hover:underline",
            task.undone && "line-through",
            ended ? "text-secondary" : "font-medium",
          )}
        >
          <StatusIcon kind={task.activity.kind} />
          <span className="truncate">{name}</span>
        </TaskLink>
        {canGoBack && <LaneMenu taskId={task.id} name={name} />}
      </div>
      <div className="relative h-full">
        {folds.map(({ steps, left, right }) => (
          <TaskLink
            key={steps.from}
            taskId={task.id}
            step={steps.from}
            aria-label={`Undone: ${stepsInWords([steps])}`}
            title={`Undone: ${stepsInWords([steps])}`}
            tabIndex={-1}
            style={{ left: `${left}%`, width: `${right - left}%` }}
            className={clsx("absolute top-2.5 min-w-1.5", UNDONE_LOOK)}
          />
        ))}
        {bars.map(({ kind, step, left, right, seconds }) => {
          const label = `Step ${step}: ${SPANS[kind].words.toLowerCase()}, ${timeTaken(seconds)}`;
          return (
            <TaskLink
              key={`${kind} ${step} ${left}`}
              taskId={task.id}
              step={step}
              aria-label={label}
              title={label}
              tabIndex={-1}
              onPointerEnter={({ pointerType }) =>
                pointerType === "mouse" && setPointed({ step, at: (left + right) / 2 })
              }
              style={{ left: `${left}%`, width: `${right - left}%` }}
              className={clsx(
                "absolute inset-y-1.5 flex items-center hover:brightness-125",
                showsUndone && isInSpans(task.undoneSteps, step) && "opacity-50",
                kind === "model" && "z-10 min-w-1",
              )}
            >
              <span
                className={clsx(
                  "flex w-full items-center justify-center overflow-hidden text-badge font-medium whitespace-nowrap text-amber",
                  SPANS[kind].look,
                )}
              >
                {kind === "person" && right - left > 10 && timeTaken(seconds)}
              </span>
            </TaskLink>
          );
        })}
        {canGoBack && pointed && (
          <div
            style={{ left: `${pointed.at}%`, translate: `-${pointed.at}%` }}
            className="absolute top-6.5 z-30 flex w-max items-center gap-1 rounded-md border border-edge bg-card py-0.5 pr-0.5 pl-2 text-meta font-medium"
          >
            Step {pointed.step} <StepActions taskId={task.id} step={pointed.step} />
          </div>
        )}
        {lane?.marks
          .filter(
            ({ at, step }) => Date.parse(at) >= scale.from && (showsUndone || !isInSpans(task.undoneSteps, step ?? 0)),
          )
          .slice(-100)
          .map((mark) => {
            const label = `${markName(mark)}: ${plain(mark.text)}`;
            return (
              <TaskLink
                key={mark.id}
                taskId={task.id}
                step={mark.step}
                aria-label={label}
                title={label}
                style={{ left: `${scale.x(Date.parse(mark.at))}%` }}
                className={clsx(
                  "absolute z-20 -translate-x-1/2 p-0.5",
                  mark.kind === "question" ? "top-2" : "-top-0.5",
                )}
              >
                {MARKS[markName(mark)]}
              </TaskLink>
            );
          })}
        {ended && bars.length > 0 && end < 85 && (
          <span
            style={{ left: `${end}%` }}
            className={clsx("absolute top-2 ml-2 text-badge", task.status === "failed" ? "text-red" : "text-muted")}
          >
            {task.activity.text.split(":")[0]}
          </span>
        )}
      </div>
    </li>
  );
}
