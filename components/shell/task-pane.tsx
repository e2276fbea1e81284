import { clsx } from "clsx";
import { Activity, memo, useCallback, useEffect, useEffectEvent, useMemo } from "react";
import { Composer } from "@/components/composer/composer";
import { Unsent } from "@/components/composer/unsent";
import { useMissing, useTask } from "@/components/data/tasks";
import { claimFocus, usePins, useSelecting } from "@/components/data/view";
import { Details } from "@/components/task-header/details";
import { FailureActions } from "@/components/task-header/failure-actions";
import { Gauges } from "@/components/task-header/gauges";
import { TaskHeader } from "@/components/task-header/task-header";
import { WrapUpWait } from "@/components/task-header/wrap-up-wait";
import { Timeline } from "@/components/timeline/timeline";
import { Transcript } from "@/components/transcript/transcript";
import { Link, taskPath } from "@/components/ui/link";
import { Notice, Skeleton } from "@/components/ui/notice";
import { nameOf } from "@/server/core/views";
import { NeedYou } from "./top-bar";

const TABS = ["transcript", "timeline", "details"];

type Props = {
  id: string;
  /** Null for a pinned task, which shows its transcript alone. */
  tab: string | null;
  step: number | null;
};

export const TaskPane = memo(function TaskPane({ id, tab, step }: Props) {
  const task = useTask(id);
  const missing = useMissing(id);
  const broadcasting = useSelecting();
  const { pins, togglePin } = usePins();
  const unpin = useEffectEvent(() => pins.includes(id) && togglePin(id));
  useEffect(() => void (missing && unpin()), [missing]);
  const takeFocus = useCallback(
    (pane: HTMLElement | null) => {
      if (!pane || !claimFocus(id)) return;
      // On a touch screen, the composer would raise the keyboard over the transcript.
      const composer = matchMedia("(pointer: coarse)").matches ? null : pane.querySelector("textarea");
      (composer ?? pane).focus();
    },
    [id],
  );
  const ending = useMemo(() => <FailureActions taskId={id} />, [id]);
  if (!task)
    return missing ? (
      <>
        <Notice title="There is no such task">Check the address, or pick a task from the runs.</Notice>
        <Unsent taskId={id} />
      </>
    ) : (
      <Skeleton label="Loading the task" />
    );

  const at = Math.max(0, TABS.indexOf(tab ?? ""));
  return (
    <div
      ref={takeFocus}
      data-pane
      tabIndex={-1}
      className={clsx(
        "[container-type:size] flex min-h-0 min-w-0 grow flex-col bg-centre",
        tab === null ? "-outline-offset-1 outline-accent focus-within:outline" : "outline-none",
      )}
    >
      <TaskHeader task={task}>
        <NeedYou />
      </TaskHeader>
      {task.wrappingUp && <WrapUpWait taskId={id} />}
      {tab !== null && (
        <div className="flex h-9 shrink-0 items-stretch gap-4 border-b px-5 @max-xl:px-3">
          {TABS.map((name, index) => (
            <Link
              key={name}
              href={taskPath(id) + (index > 0 ? `?tab=${name}` : "")}
              aria-current={index === at}
              data-command={index === (at + 1) % TABS.length ? "next-tab" : undefined}
              className={clsx(
                "-mb-px flex items-center border-b-2 font-medium",
                index === at ? "border-primary" : "border-transparent text-muted hover:text-primary",
              )}
            >
              {name.charAt(0).toUpperCase() + name.slice(1)}
            </Link>
          ))}
          <span className="grow" />
          <Gauges task={task} />
        </div>
      )}
      <Activity mode={at === 0 ? "visible" : "hidden"}>
        <Transcript taskId={id} name={nameOf(task)} step={step} ending={ending} />
      </Activity>
      {at === 1 && <Timeline task={task} />}
      {at === 2 && <Details task={task} />}
      {!broadcasting && <Composer task={task} />}
    </div>
  );
});
