import { useMemo, useState } from "react";
import { isLive } from "@/components/data/board";
import { ALL_STEPS, isAllSteps, useChanges, useSubagentsWithChanges } from "@/components/data/changes";
import { useTaskComments } from "@/components/data/comments";
import { useReview } from "@/components/data/reviews";
import { Button } from "@/components/ui/button";
import { ErrorNote, Notice, Skeleton } from "@/components/ui/notice";
import type { Changes } from "@/server/core/changes";
import type { TaskSummary } from "@/server/core/shapes";
import { ChangedFiles } from "./changed-files";
import { commentsByFile, CommentsOnOtherFiles } from "./comment-files";
import { OverlapList } from "./overlap-list";
import { RangePicker } from "./range-picker";
import { SkippedList } from "./skipped-list";
import { SubagentList } from "./subagent-list";
import { Toolbar } from "./toolbar";
import { useDiffViewCode } from "./use-diff-view";

function NoChanges({ task, changes, hasSubagents }: { task: TaskSummary; changes: Changes; hasSubagents: boolean }) {
  if (changes.skipped.length > 0)
    return <Notice title="No changes to show">There may be some in what is not covered.</Notice>;
  if (hasSubagents) return <Notice title="No changes of its own">Its subagents have changed files.</Notice>;
  if (isLive(task)) return <Notice title="No changes yet">Files appear here as the task changes them.</Notice>;
  return <Notice title="No changes">This task left the files as it found them.</Notice>;
}

export function ChangesTab({ task }: { task: TaskSummary }) {
  const [range, setRange] = useState(ALL_STEPS);
  const [isListOpen, setIsListOpen] = useState(false);
  const { reviewedStep } = useReview(task);
  const subagents = useSubagentsWithChanges(task.id);
  const whole = useChanges(task).data;
  const { data: changes, error: lastError, failureReason, refetch } = useChanges(task, range);
  // A request that is being tried again has no error yet.
  const error = failureReason ?? lastError;
  // The library loads while the server lists the files.
  useDiffViewCode(task.changes !== null);

  const allComments = useTaskComments(task.id);
  const files = changes?.files;
  const comments = useMemo(() => commentsByFile(allComments, files ?? []), [allComments, files]);

  const beyondFiles = changes && (
    <>
      <OverlapList taskId={task.id} />
      <SubagentList subagents={subagents} />
      <CommentsOnOtherFiles taskId={task.id} comments={comments.others} onWanted={() => setIsListOpen(true)} />
      <SkippedList skipped={changes.skipped} />
      <p className="text-meta text-muted">Files that git ignores are not shown.</p>
    </>
  );
  const retry = <Button onClick={() => void refetch()}>Try again</Button>;

  function withoutFiles() {
    if (!changes && !error) return <Skeleton label="Loading the changes" />;
    if (!changes)
      return (
        <Notice title="The changes cannot be shown" action={retry}>
          {error?.message}
        </Notice>
      );
    if (isAllSteps(range)) return <NoChanges task={task} changes={changes} hasSubagents={subagents.length > 0} />;
    return (
      <Notice
        title="No changes in these steps"
        action={<Button onClick={() => setRange(ALL_STEPS)}>Show all changes</Button>}
      >
        A range of steps has only what this task’s own calls did.
      </Notice>
    );
  }

  return (
    <section aria-label="Changes" className="flex min-h-0 grow flex-col not-last:mb-3 not-last:border-b">
      <Toolbar
        task={task}
        range={range}
        changes={changes}
        isListOpen={isListOpen}
        onToggleList={() => setIsListOpen(!isListOpen)}
        rangePicker={
          <RangePicker
            range={range}
            onChange={setRange}
            allFiles={whole?.files ?? []}
            lastStep={task.step}
            reviewedStep={reviewedStep}
          />
        }
      />
      {changes && error && (
        <div className="flex flex-wrap items-center gap-x-3 border-b px-5 py-1.5 text-meta @max-xl:px-3">
          These changes may be out of date. <ErrorNote error={error} /> {retry}
        </div>
      )}
      {changes && changes.files.length > 0 ? (
        <ChangedFiles
          key={`${range.from} ${range.to}`}
          task={task}
          range={range}
          changes={changes}
          comments={comments.byPath}
          isListOpen={isListOpen}
          setIsListOpen={setIsListOpen}
          footer={
            beyondFiles && (
              <section
                aria-label="Beyond these files"
                tabIndex={0}
                className="mt-2 flex max-h-1/2 shrink-0 flex-col gap-3 overflow-y-auto border-t p-3"
              >
                {beyondFiles}
              </section>
            )
          }
        />
      ) : (
        <div className="flex min-h-0 grow flex-col overflow-y-auto">
          <div className={changes || error ? "m-auto w-full max-w-md" : undefined}>
            {withoutFiles()}
            {beyondFiles && <div className="flex flex-col gap-4 border-t p-4 *:only:text-center">{beyondFiles}</div>}
          </div>
        </div>
      )}
    </section>
  );
}
