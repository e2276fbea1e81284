import { TaskLink } from "@/components/navigation/task-link";
import { StepActions } from "@/components/rewinds/step-actions";
import { Age } from "@/components/ui/age";
import { clockTime, spend } from "@/components/ui/format";
import type { StepEntry } from "@/server/core/entries";
import { spentIn } from "@/server/core/usage";

type Props = { taskId: string; entry: StepEntry; canGoBack: boolean };

export function StepHeading({ taskId, entry: { step, at, usage, writing }, canGoBack }: Props) {
  return (
    <div data-step={step} className="mt-2 flex h-4 items-center gap-2 text-meta text-muted max-md:h-7">
      <h2 className="font-medium text-secondary">
        <TaskLink taskId={taskId} step={step} tabIndex={-1} title="A link to this step" className="hover:underline">
          Step {step}
        </TaskLink>
      </h2>
      <span className="grow border-t" />
      {writing ? (
        <span className="text-accent">
          Writing, <Age since={at} />
        </span>
      ) : (
        <span className="tabular-nums">
          {clockTime(at)}
          {usage && usage.inputTokens > 0 && ` · ${spend(spentIn(usage))}`}
        </span>
      )}
      {canGoBack && <StepActions taskId={taskId} step={step} />}
    </div>
  );
}
