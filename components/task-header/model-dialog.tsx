import { useEditTask } from "@/components/data/commands";
import { FormDialog } from "@/components/ui/form-dialog";
import type { TaskSummary } from "@/server/core/shapes";
import { ModelInput } from "./model-input";

type Props = {
  task: TaskSummary;
  /** If given, the dialog offers a retry, and calls this once the model has changed. */
  onRetry?: () => void;
  onClose: () => void;
};

export function ModelDialog({ task, onRetry, onClose }: Props) {
  const change = useEditTask(task.id);

  function onSuccess(): void {
    onClose();
    onRetry?.();
  }

  return (
    <FormDialog
      title={onRetry ? "Retry on another model" : "Change the model"}
      confirm={onRetry ? "Change and retry" : "Change"}
      decline="Keep its model"
      busy={change.isPending}
      error={change.error}
      onSubmit={(value) => change.mutate({ model: value("model").trim() }, { onSuccess })}
      onClose={onClose}
    >
      <p className="wrap-anywhere text-secondary">
        It uses <span className="font-medium text-primary">{task.model}</span> now. The new model takes over at the next
        request, with the history so far.
      </p>
      <ModelInput label="Model" current={task.model} />
    </FormDialog>
  );
}
