import { clsx } from "clsx";
import {
  Check,
  ChevronDown,
  ChevronRight,
  Diamond,
  Files,
  GitBranch,
  GitFork,
  Lock,
  MessageSquare,
  Undo2,
} from "lucide-react";
import { memo, useRef, type ReactNode } from "react";
import { isLive, type Node } from "@/components/data/board";
import { useCan } from "@/components/data/me";
import { useIsUnread } from "@/components/data/read-marks";
import { select } from "@/components/data/selection";
import { useLastHeard } from "@/components/data/tasks";
import { TaskLink } from "@/components/navigation/task-link";
import { Age, Ago, Countdown, useElapsed } from "@/components/ui/age";
import { duration, plain, spend, withInvisiblesShown } from "@/components/ui/format";
import { MergeLabel } from "@/components/ui/merge-label";
import { statusColour, StatusIcon } from "@/components/ui/status-icon";
import { UnreadDot } from "@/components/ui/unread-dot";
import { useListedElement, type Elements } from "@/components/ui/use-elements";
import { mergeLabelOf } from "@/server/core/merge-label";
import type { TaskSummary } from "@/server/core/shapes";
import { count } from "@/server/core/text";
import { addSpent } from "@/server/core/usage";
import { nameOf } from "@/server/core/views";

type Toggle = (key: string, open: boolean) => void;

function Indent({ depth, children }: { depth: number; children: ReactNode }) {
  return (
    <span className="flex shrink-0 self-stretch pl-2">
      {Array.from({ length: depth }, (_, level) => (
        <span key={level} className="ml-2 w-2 border-l" />
      ))}
      <span className="flex w-4">{children}</span>
    </span>
  );
}

const Chevron = ({ open }: { open: boolean }) =>
  open ? <ChevronDown className="size-3!" /> : <ChevronRight className="size-3!" />;

type Props = {
  node: Node;
  depth: number;
  open: boolean;
  current: boolean;
  selected: boolean;
  /** Says which other live tasks have changed the same files. */
  overlap: string | undefined;
  links: Elements;
  onToggle: Toggle;
};

const reveal = (row: HTMLElement | null) => row?.scrollIntoView({ block: "nearest" });

const QUIET_SECONDS = 60;

export const TaskRow = memo(function TaskRow({
  node,
  depth,
  open,
  current,
  selected,
  overlap,
  links,
  onToggle,
}: Props) {
  const { task, needYouBelow, unmergedBelow } = node;
  const { activity } = task;
  const name = plain(nameOf(task));
  const mergeLabel = mergeLabelOf(task);
  // Once an undone subagent has stopped, how it ended no longer matters.
  const isDimmed = task.undone && !isLive(task);
  const isUnread = useIsUnread(task);
  const link = useRef<HTMLAnchorElement>(null);
  useListedElement(links, task.id, link);
  const selectable = useCan("operator") && isLive(task);
  const quiet = useElapsed(useLastHeard(task), (seconds) =>
    activity.kind === "working" && seconds >= QUIET_SECONDS ? duration(seconds) : null,
  );
  return (
    <li
      ref={current ? reveal : undefined}
      className={clsx(
        "group relative flex -outline-offset-2 outline-accent [content-visibility:auto] has-focus-visible:outline-2",
        overlap ? "h-15 max-md:h-18" : "h-11 max-md:h-14",
        current || selected ? "bg-accent-tint" : "hover:bg-chip",
        current && "before:absolute before:inset-y-0 before:w-0.5 before:bg-accent",
      )}
    >
      <Indent depth={depth}>
        {node.children.length > 0 && (
          <button
            type="button"
            aria-label={`Subagents of ${name}`}
            aria-expanded={open}
            tabIndex={-1}
            onClick={() => onToggle(task.id, !open)}
            className="-ml-2 flex w-6 shrink-0 justify-end pt-2 pr-0.5 text-muted hover:text-primary max-md:pt-3"
          >
            <Chevron open={open} />
          </button>
        )}
      </Indent>
      {/* The checkbox replaces the icon on hover. On a touch screen, a tap on the icon selects the task. */}
      <span className="relative flex w-5.5 shrink-0 pt-1.75 pl-0.5 max-md:pt-2.75">
        <span className={clsx(selected ? "invisible" : selectable && "group-hover:invisible")}>
          {isDimmed ? <Undo2 className="text-muted" /> : <StatusIcon kind={quiet ? "quiet" : activity.kind} />}
        </span>
        {(selectable || selected) && (
          <label className="absolute inset-0 flex pt-1.75 pl-0.5 max-md:pt-2.75">
            <input
              type="checkbox"
              aria-label={`Select ${name}`}
              tabIndex={-1}
              checked={selected}
              onChange={() => select(task.id, !selected)}
              className="size-3.5 cursor-pointer accent-accent-solid opacity-0 group-hover:opacity-100 checked:opacity-100"
            />
          </label>
        )}
      </span>
      <TaskLink
        ref={link}
        taskId={task.id}
        aria-current={current ? "page" : undefined}
        title={task.progress ?? task.title}
        className="flex min-w-0 grow flex-col justify-center pr-3 outline-none"
      >
        <span className="flex items-center gap-2">
          <span className={clsx("truncate", isDimmed ? "text-muted" : depth === 0 ? "font-semibold" : "font-medium")}>
            {name}
          </span>
          {isUnread && <UnreadDot />}
          <span className="-mr-2 grow" />
          {task.forkedFrom && (
            <span title={`A fork, from step ${task.forkedFrom.step} of another task`} className="text-secondary">
              <GitFork className="size-3!" />
              <span className="sr-only">fork</span>
            </span>
          )}
          {task.private && depth === 0 && (
            <span title="Private" className="text-secondary">
              <Lock className="size-3!" />
              <span className="sr-only">private</span>
            </span>
          )}
          {needYouBelow > 0 && (
            <span className="flex shrink-0 items-center gap-1 rounded-sm bg-amber-tint px-1.5 text-badge font-medium text-amber">
              <Diamond className="size-2! fill-current" />
              {needYouBelow} below
            </span>
          )}
          {unmergedBelow > 0 && !open && (
            <span
              title={`${count(unmergedBelow, "subagent has", "subagents have")} unmerged work`}
              className="flex items-center gap-1 text-meta text-secondary"
            >
              <GitBranch className="size-3!" />
              {unmergedBelow}
              <span className="sr-only">unmerged below</span>
            </span>
          )}
          {task.queuedMessages > 0 && (
            <span
              title={count(task.queuedMessages, "queued message")}
              className="flex items-center gap-1 text-meta text-secondary"
            >
              <MessageSquare className="size-3!" />
              {task.queuedMessages}
              <span className="sr-only">queued</span>
            </span>
          )}
          <span className="shrink-0 text-meta text-secondary tabular-nums">{spend(node)}</span>
        </span>
        <span
          className={clsx(
            "flex justify-between gap-2 text-meta",
            isDimmed ? "text-muted" : statusColour(activity.kind),
          )}
        >
          {isDimmed ? (
            <span className="truncate">
              {mergeLabel ? `Undone · ${withInvisiblesShown(mergeLabel)}` : "Undone by a rewind"}
            </span>
          ) : mergeLabel ? (
            <EndedWork task={task} label={mergeLabel} />
          ) : (
            <span className="truncate">
              {task.undone && "Undone · "}
              {quiet && <span className="font-medium text-secondary">Quiet for {quiet} · </span>}
              {plain(task.resultStart || activity.text)}
            </span>
          )}
          {activity.until ? (
            <Countdown until={activity.until} />
          ) : isLive(task) ? (
            <Age since={activity.since} />
          ) : (
            <Ago at={activity.since} />
          )}
        </span>
        {overlap && (
          <span className="flex items-center gap-1 text-meta text-muted">
            <Files className="size-3!" />
            <span className="truncate">{plain(overlap)}</span>
          </span>
        )}
      </TaskLink>
    </li>
  );
});

/** Whether a task's work is merged. If the task failed or was cancelled, that comes first, and there is no room for counts. */
function EndedWork({ task, label }: { task: TaskSummary; label: string }) {
  return (
    <span className="flex min-w-0 gap-1">
      {task.status === "completed" ? (
        <MergeLabel task={task} />
      ) : (
        <>
          <span className="max-w-fit min-w-[8ch] grow basis-0 truncate">{plain(task.activity.text)}</span>
          <span className="truncate text-muted">· {withInvisiblesShown(label)}</span>
        </>
      )}
    </span>
  );
}

export function FinishedRow({
  nodes,
  depth,
  open,
  onClick,
}: {
  nodes: Node[];
  depth: number;
  open: boolean;
  onClick: () => void;
}) {
  const total = nodes.reduce(addSpent, { costUsd: 0, tokens: 0, estimated: false });
  return (
    <li>
      <button
        type="button"
        aria-expanded={open}
        onClick={onClick}
        className="flex h-control w-full items-center pr-3 text-meta text-muted hover:bg-chip"
      >
        <Indent depth={depth}>
          <span className="m-auto">
            <Chevron open={open} />
          </span>
        </Indent>
        <Check className="mr-1.5 ml-0.5" />
        <span className="mr-auto">{nodes.length} finished</span>
        <span className="tabular-nums">{spend(total)}</span>
      </button>
    </li>
  );
}
