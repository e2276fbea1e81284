import { Cpu, RotateCw } from "lucide-react";
import { useState } from "react";
import { useRetry } from "@/components/data/commands";
import { useCan } from "@/components/data/me";
import { useTask } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { ErrorNote } from "@/components/ui/notice";
import type { TaskSummary } from "@/server/core/shapes";
import { ModelDialog } from "./model-dialog";

/** The ways on from a failure, for a task that has failed and that Tiller can start again. */
export function FailureActions({ taskId }: { taskId: string }) {
  const task = useTask(taskId);
  const operates = useCan("operator");
  return operates && task?.status === "failed" && task.can.resume && <RetryButtons task={task} />;
}

function RetryButtons({ task }: { task: TaskSummary }) {
  const retry = useRetry(task.id);
  const [choosing, setChoosing] = useState(false);
  return (
    <div className="flex flex-wrap items-center gap-1.5">
      <Button
        look="tinted"
        data-command="retry"
        busy={retry.isPending}
        className="@max-xl:grow"
        onClick={() => retry.mutate()}
      >
        <RotateCw /> Retry
      </Button>
      {!task.external && (
        <Button data-command="retry-on-model" className="@max-xl:grow" onClick={() => setChoosing(true)}>
          <Cpu /> Retry on another model…
        </Button>
      )}
      <p className="px-1.5 text-meta text-muted">It carries on from where it failed.</p>
      <ErrorNote error={retry.error} className="w-full" />
      {choosing && <ModelDialog task={task} onRetry={() => retry.mutate()} onClose={() => setChoosing(false)} />}
    </div>
  );
}
