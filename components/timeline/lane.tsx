import { clsx } from "clsx";
import { Diamond, Triangle } from "lucide-react";
import { isLive } from "@/components/data/board";
import { TaskLink } from "@/components/navigation/task-link";
import { exactDuration, plain } from "@/components/ui/format";
import { StatusIcon } from "@/components/ui/status-icon";
import type { Lane, Mark, Span } from "@/server/core/reports";
import type { TaskSummary } from "@/server/core/shapes";
import { nameOf } from "@/server/core/views";
import type { Scale } from "./scale";

export const SPANS: Record<Span["kind"], { words: string; look: string }> = {
  model: { words: "Model", look: "z-10 h-3 rounded-xs border-x border-centre bg-accent-solid" },
  tool: { words: "Tool", look: "h-1.5 bg-field" },
  person: { words: "Waiting on a person", look: "h-4 rounded-xs border border-amber-mark bg-amber-tint" },
  agents: { words: "Waiting on agents", look: "border-t-2 border-dotted border-field" },
};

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

const markName = ({ kind, step }: Mark) =>
  kind === "question" ? "Question or approval" : step === null ? "Queued" : "Message";

type Props = { task: TaskSummary; depth: number; lane: Lane | undefined; scale: Scale; highlighted: boolean };

export function LaneView({ task, depth, lane, scale, highlighted }: Props) {
  const name = plain(nameOf(task));
  const bars = barsOf(lane?.spans ?? [], scale);
  const end = bars.at(-1)?.right ?? 0;
  const ended = !isLive(task);
  return (
    <li
      aria-label={name}
      className={clsx(
        "-mx-2 grid h-8 grid-cols-(--columns) items-center rounded-sm px-2",
        highlighted && "bg-accent-tint",
      )}
    >
      <TaskLink
        taskId={task.id}
        style={{ paddingLeft: depth * 12 }}
        className={clsx(
          "flex items-center gap-1.5 pr-2 text-meta hover:underline",
          ended ? "text-secondary" : "font-medium",
        )}
      >
        <StatusIcon kind={task.activity.kind} />
        <span className="truncate">{name}</span>
      </TaskLink>
      <div className="relative h-full">
        {bars.map(({ kind, step, left, right, seconds }) => {
          const label = `Step ${step}: ${SPANS[kind].words.toLowerCase()}, ${exactDuration(seconds)}`;
          return (
            <TaskLink
              key={`${kind} ${step} ${left}`}
              taskId={task.id}
              step={step}
              aria-label={label}
              title={label}
              tabIndex={-1}
              style={{ left: `${left}%`, width: `${right - left}%` }}
              className={clsx(
                "absolute inset-y-1.5 flex items-center hover:brightness-125",
                kind === "model" && "z-10 min-w-1",
              )}
            >
              <span
                className={clsx(
                  "flex w-full items-center justify-center overflow-hidden text-badge font-medium whitespace-nowrap text-amber",
                  SPANS[kind].look,
                )}
              >
                {kind === "person" && right - left > 10 && exactDuration(seconds)}
              </span>
            </TaskLink>
          );
        })}
        {lane?.marks
          .filter(({ at }) => Date.parse(at) >= scale.from)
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
