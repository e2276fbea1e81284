import { Cpu, RotateCw } from "lucide-react";
import { useState } from "react";
import { CommandButton } from "@/components/commands/command-button";
import { useSettleFailures } from "@/components/data/commands";
import { useCan } from "@/components/data/me";
import { useTask } from "@/components/data/tasks";
import { ErrorNote } from "@/components/ui/notice";
import type { TaskSummary } from "@/server/core/shapes";
import { RETRY, RETRY_ON_MODEL } from "./commands";
import { ModelDialog } from "./model-dialog";

/** The retry buttons, for a task that has failed and that Tiller can start again. */
export function FailureActions({ taskId }: { taskId: string }) {
  const task = useTask(taskId);
  const operates = useCan("operator");
  return operates && task?.status === "failed" && task.can.resume && <RetryButtons task={task} />;
}

function RetryButtons({ task }: { task: TaskSummary }) {
  const settle = useSettleFailures();
  const retry = () => settle.mutate({ verb: "retry", tasks: [task] });
  const [choosing, setChoosing] = useState(false);
  return (
    <div className="flex flex-wrap items-center gap-1.5">
      <CommandButton look="tinted" command={RETRY} busy={settle.isPending} className="@max-xl:grow" onRun={retry}>
        <RotateCw /> Retry
      </CommandButton>
      {!task.external && (
        <CommandButton command={RETRY_ON_MODEL} className="@max-xl:grow" onRun={() => setChoosing(true)}>
          <Cpu /> Retry on another model…
        </CommandButton>
      )}
      <p className="px-1.5 text-meta text-muted">It carries on from where it failed.</p>
      <ErrorNote error={settle.error} className="w-full" />
      {choosing && <ModelDialog task={task} onRetry={retry} onClose={() => setChoosing(false)} />}
    </div>
  );
}
