import { useId } from "react";
import { useChangeModel } from "@/components/data/commands";
import { useModels, useSetup } from "@/components/data/setup";
import { Input } from "@/components/ui/form";
import { FormDialog } from "@/components/ui/form-dialog";
import type { Setup } from "@/server/core/setup";
import type { TaskSummary } from "@/server/core/shapes";

type Props = {
  task: TaskSummary;
  /** If given, the dialog offers a retry, and calls this once the model has changed. */
  onRetry?: () => void;
  onClose: () => void;
};

export function ModelDialog({ task, onRetry, onClose }: Props) {
  const change = useChangeModel(task.id);
  const { data: setup } = useSetup();
  const suggestions = useId();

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
      onSubmit={(value) => change.mutate(value("model").trim(), { onSuccess })}
      onClose={onClose}
    >
      <p className="wrap-anywhere text-secondary">
        It uses <span className="font-medium text-primary">{task.model}</span> now. The new model takes over at the next
        request, with the history so far.
      </p>
      <Input
        label="Model"
        name="model"
        list={suggestions}
        autoComplete="off"
        spellCheck={false}
        placeholder="provider:model"
      />
      <datalist id={suggestions}>{setup && <Suggestions setup={setup} without={task.model} />}</datalist>
    </FormDialog>
  );
}

function Suggestions({ setup, without }: { setup: Setup; without: string }) {
  return useModels(setup).map((model) => model !== without && <option key={model}>{model}</option>);
}
