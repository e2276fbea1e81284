import { clsx } from "clsx";
import { ChevronLeft, ChevronRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useCan } from "@/components/data/me";
import { useLineage } from "@/components/data/tasks";
import { Crumbs } from "@/components/navigation/crumbs";
import { Countdown } from "@/components/ui/age";
import { buttonClass } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { statusColour, StatusIcon } from "@/components/ui/status-icon";
import type { TaskSummary } from "@/server/core/shapes";
import { nameOf } from "@/server/core/views";
import { Controls } from "./controls";
import { ModeButton } from "./mode-button";
import { TaskMenu } from "./task-menu";
import { ViewerBadges } from "./viewer-badges";

const STATES = {
  working: "Working",
  waiting: "Waiting",
  needs_you: "Needs you",
  paused: "Paused",
  completed: "Finished",
  failed: "Failed",
  cancelled: "Cancelled",
};

function stateOf({ status, failing, rewinding, activity }: TaskSummary): string {
  if (status === "cancelling") return "Cancelling";
  if (rewinding) return "Rewinding";
  if (failing) return "Failing";
  return activity.until ? "Tries again " : STATES[activity.kind];
}

/** `children` show on a phone, where this header takes the place of the top bar. */
export function TaskHeader({ task, children }: { task: TaskSummary; children: ReactNode }) {
  const ancestors = useLineage(task.id).slice(0, -1);
  const operates = useCan("operator");
  const { kind, text, until } = task.activity;
  const state = stateOf(task);
  return (
    <div className="flex min-h-11 shrink-0 items-center gap-x-3 gap-y-1 border-b pr-3 pl-5 max-md:flex-wrap @max-xl:py-1.5 @max-xl:pl-3">
      <Link
        href="/runs"
        aria-label="Back to the runs"
        className={buttonClass({ look: "quiet", className: "-mx-2 md:hidden" })}
      >
        <ChevronLeft className="size-4!" />
      </Link>
      <div className="flex min-w-0 items-center gap-1 max-md:flex-col-reverse max-md:items-stretch max-md:gap-0 @max-xl:flex-1">
        {ancestors.length === 0 && <span className="truncate text-meta text-muted md:hidden">{plain(text)}</span>}
        {ancestors.length > 0 && (
          <>
            <Crumbs tasks={ancestors} className="shrink-[100000] max-md:text-meta md:@max-xl:hidden" />
            <ChevronRight className="size-3! text-muted @max-xl:hidden" />
          </>
        )}
        <h1 title={task.title} className="truncate text-body font-semibold">
          {plain(nameOf(task))}
        </h1>
      </div>
      <output
        aria-label="Status"
        title={text}
        className={clsx("flex shrink-0 items-center gap-1.5 text-meta", statusColour(kind))}
      >
        <StatusIcon kind={kind} />
        <span className="@max-xl:sr-only">{state}</span>
        {until && <Countdown until={until} />}
      </output>
      <span title={task.model} className="min-w-0 flex-1 basis-0 truncate text-meta text-muted @max-xl:hidden">
        {task.agentOptions.find((option) => option.kind === "model")?.valueName ?? task.model}
      </span>
      <ViewerBadges task={task} />
      <span className="peer empty:hidden md:hidden">{children}</span>
      {/* On a phone the controls have a row of their own, with the mode. Without them, it must leave room for the name. */}
      <div className="flex shrink-0 items-center gap-3 empty:hidden max-md:has-[>div]:order-last max-md:has-[>div]:w-full max-md:peer-not-empty:not-has-[>div]:**:data-value:sr-only">
        <ModeButton task={task} />
        {operates && <Controls task={task} />}
      </div>
      <TaskMenu task={task} />
    </div>
  );
}
