import { clsx } from "clsx";
import { Check, ChevronDown, ChevronRight, Diamond, MessageSquare } from "lucide-react";
import { memo, type ReactNode } from "react";
import { isLive, nameOf, type Node } from "@/components/data/board";
import { Age } from "@/components/ui/age";
import { plain, spend } from "@/components/ui/format";
import { Link, taskPath } from "@/components/ui/link";
import { statusColour, StatusIcon } from "@/components/ui/status-icon";
import { count } from "@/server/core/text";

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
  onToggle: Toggle;
  /** Set while tasks are being selected. */
  selected: boolean | undefined;
  onSelect: Toggle;
};

export const TaskRow = memo(function TaskRow({ node, depth, open, current, onToggle, selected, onSelect }: Props) {
  const { task, needYouBelow } = node;
  const { activity } = task;
  const name = plain(nameOf(task));
  return (
    <li
      className={clsx(
        "relative flex h-11 max-md:h-14",
        current ? "bg-accent-tint before:absolute before:inset-y-0 before:w-0.5 before:bg-accent" : "hover:bg-chip",
      )}
    >
      {selected !== undefined && (
        <label className="flex w-7 shrink-0 justify-end pt-2">
          <input
            type="checkbox"
            aria-label={`Select ${name}`}
            disabled={!isLive(task)}
            checked={selected}
            onChange={() => onSelect(task.id, !selected)}
            className="size-3.5 accent-accent-solid"
          />
        </label>
      )}
      <Indent depth={depth}>
        {node.children.length > 0 && (
          <button
            type="button"
            aria-label={`Subagents of ${name}`}
            aria-expanded={open}
            onClick={() => onToggle(task.id, !open)}
            className="-ml-2 flex w-6 shrink-0 justify-end pt-2 pr-0.5 text-muted hover:text-primary"
          >
            <Chevron open={open} />
          </button>
        )}
      </Indent>
      <Link
        href={taskPath(task.id)}
        aria-current={current ? "page" : undefined}
        title={task.title}
        className="grid min-w-0 grow grid-cols-[auto_minmax(0,1fr)] content-center items-center gap-x-1.5 pr-3 pl-0.5"
      >
        <StatusIcon kind={activity.kind} />
        <span className="flex items-center gap-2">
          <span className={clsx("mr-auto truncate", depth === 0 ? "font-semibold" : "font-medium")}>{name}</span>
          {needYouBelow > 0 && (
            <span className="flex shrink-0 items-center gap-1 rounded-sm bg-amber-tint px-1.5 text-badge font-medium text-amber">
              <Diamond className="size-2! fill-current" />
              {needYouBelow} below
            </span>
          )}
          {task.queuedMessages > 0 && (
            <span
              title={count(task.queuedMessages, "queued message")}
              className="flex items-center gap-0.5 text-meta text-secondary"
            >
              <MessageSquare className="size-3!" />
              {task.queuedMessages}
              <span className="sr-only">queued</span>
            </span>
          )}
          <span className="shrink-0 text-meta text-secondary tabular-nums">{spend(node.costUsd, node.tokens)}</span>
        </span>
        <span className={clsx("col-start-2 flex justify-between gap-2 text-meta", statusColour(activity.kind))}>
          <span className="truncate">{plain(activity.text)}</span>
          <Age since={activity.since} />
        </span>
      </Link>
    </li>
  );
});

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
  const priced = nodes.every(({ costUsd }) => costUsd !== null);
  const total = (part: (node: Node) => number | null) => nodes.reduce((sum, node) => sum + (part(node) ?? 0), 0);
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
        <span className="tabular-nums">
          {spend(
            priced ? total((node) => node.costUsd) : null,
            total((node) => node.tokens),
          )}
        </span>
      </button>
    </li>
  );
}
