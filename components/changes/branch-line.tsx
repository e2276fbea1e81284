import { GitBranch, GitMerge } from "lucide-react";
import type { ReactNode } from "react";
import { isLive } from "@/components/data/board";
import { useTask } from "@/components/data/tasks";
import { TaskLink } from "@/components/navigation/task-link";
import type { MergePreview } from "@/server/core/changes";
import { mergeLabelOf } from "@/server/core/merge-label";
import type { TaskSummary } from "@/server/core/shapes";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import { Name } from "./confirm-dialog";
import { shownPath } from "./files";

/** Where a merge lands: a branch of the person's, or the checkout of a task above. */
export function Target({ merge: { into, intoTask }, linked }: { merge: MergePreview; linked?: boolean }) {
  const above = useTask(intoTask ?? "");
  if (!intoTask) return <Name>{into}</Name>;
  const name = above ? shownPath(nameOf(above)) : "its parent";
  return (
    <>
      the checkout of{" "}
      {linked ? (
        <TaskLink taskId={intoTask} tab="changes" className="underline">
          {name}
        </TaskLink>
      ) : (
        name
      )}
    </>
  );
}

const BranchName = ({ name }: { name: string }) => (
  <bdi title={name} className="inline-block max-w-full truncate align-bottom font-mono">
    {name}
  </bdi>
);

type Props = { task: TaskSummary; merge: MergePreview | null };

function wordsFor({ task, merge }: Props): ReactNode {
  const branch = task.branch ? <BranchName name={shownPath(task.branch)} /> : "Its work";
  if (merge) {
    const target = <Target merge={merge} linked />;
    if (merge.conflicts.length > 0)
      return (
        <>
          {branch} <span className="font-medium text-amber">conflicts</span> with {target} in{" "}
          {count(merge.conflicts.length, "file")}
        </>
      );
    return (
      <>
        {branch} merges cleanly into {target}
        {isLive(task) && " once the task ends"}
      </>
    );
  }
  const label = mergeLabelOf(task);
  if (label) return shownPath(label);
  return task.branch && branch;
}

/** A task's branch, and how it stands with its target. */
export function BranchLine(props: Props) {
  const words = wordsFor(props);
  if (!words) return null;
  return (
    <output aria-label="Branch" className="flex min-w-0 gap-1.5 text-meta text-muted @max-xl:mr-auto @xl:pl-3">
      {props.task.mergeState?.status === "merged" ? <GitMerge className="mt-px" /> : <GitBranch className="mt-px" />}
      <span className="min-w-0 wrap-anywhere">{words}</span>
    </output>
  );
}
