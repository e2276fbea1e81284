import { clsx } from "clsx";
import { Activity, memo, useLayoutEffect, useMemo, useRef, useState } from "react";
import { LateChangesTab } from "@/components/changes/late-changes-tab";
import { runCommand } from "@/components/commands/registry";
import { CommandScope } from "@/components/commands/use-command";
import { Composer } from "@/components/composer/composer";
import { WRITE_MESSAGE } from "@/components/composer/message-box";
import { Unsent } from "@/components/composer/unsent";
import { useSelecting } from "@/components/data/selection";
import { useMissing, useTask } from "@/components/data/tasks";
import { takeFocusRequest } from "@/components/navigation/open-task";
import { ProcessList } from "@/components/processes/process-list";
import { ForkSource } from "@/components/rewinds/fork-links";
import { ArchivedNote } from "@/components/task-header/archived-note";
import { ChangesSummary } from "@/components/task-header/changes-summary";
import { Details } from "@/components/task-header/details";
import { FailureActions } from "@/components/task-header/failure-actions";
import { TaskHeader } from "@/components/task-header/task-header";
import { WrapUpWait } from "@/components/task-header/wrap-up-wait";
import { Timeline } from "@/components/timeline/timeline";
import { Transcript } from "@/components/transcript/transcript";
import { Notice, Skeleton } from "@/components/ui/notice";
import type { TaskSummary } from "@/server/core/shapes";
import { nameOf } from "@/server/core/views";
import { tabNamed, TaskTabs } from "./task-tabs";
import { NeedYou } from "./top-bar";
import { useReadOnOpen } from "./use-read-on-open";

type Props = {
  id: string;
  /** Null for a task beside others, which shows its transcript alone. */
  tab: string | null;
  step: number | null;
};

export const TaskPane = memo(function TaskPane({ id, tab, step }: Props) {
  const task = useTask(id);
  const missing = useMissing(id);
  if (task) return <LoadedTask task={task} tab={tab} step={step} />;
  if (!missing) return <Skeleton label="Loading the task" />;
  return (
    <>
      <Notice title="There is no such task">Check the address, or pick a task from the runs.</Notice>
      <Unsent taskId={id} />
    </>
  );
});

function LoadedTask({ task, tab, step }: Omit<Props, "id"> & { task: TaskSummary }) {
  const { id } = task;
  const broadcasting = useSelecting();
  useReadOnOpen(task);
  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!takeFocusRequest(id)) return;
    pane.current?.focus();
    // On a touch screen, the composer would raise the keyboard over the transcript.
    if (!matchMedia("(pointer: coarse)").matches) runCommand(WRITE_MESSAGE);
  }, [id]);
  const ending = useMemo(
    () => (
      <>
        <FailureActions taskId={id} />
        <ChangesSummary taskId={id} />
      </>
    ),
    [id],
  );
  const shown = tabNamed(tab);
  // Once opened, the Changes tab stays mounted, and keeps its range and its reading position.
  const [hasOpenedChanges, setHasOpenedChanges] = useState(false);
  if (shown === "changes" && !hasOpenedChanges) setHasOpenedChanges(true);
  return (
    <CommandScope value={pane}>
      <div
        ref={pane}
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
        {task.forkedFrom && tab !== null && <ForkSource forkId={id} from={task.forkedFrom} />}
        <ArchivedNote rootId={task.rootId} />
        {task.wrappingUp && <WrapUpWait taskId={id} />}
        <ProcessList key={id} taskId={id} processes={task.processes} />
        {tab !== null && <TaskTabs task={task} current={shown} />}
        <Activity mode={shown === "transcript" ? "visible" : "hidden"}>
          <Transcript taskId={id} name={nameOf(task)} step={step} ending={ending} />
        </Activity>
        {hasOpenedChanges && (
          <Activity mode={shown === "changes" ? "visible" : "hidden"}>
            <LateChangesTab task={task} />
          </Activity>
        )}
        {shown === "timeline" && <Timeline task={task} />}
        {shown === "details" && <Details task={task} />}
        {!broadcasting && <Composer task={task} />}
      </div>
    </CommandScope>
  );
}
