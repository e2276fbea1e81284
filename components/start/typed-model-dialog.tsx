import { useState } from "react";
import { ModelInput } from "@/components/task-header/model-input";
import { FormDialog } from "@/components/ui/form-dialog";
import type { Setup } from "@/server/core/setup";
import { hasProvider } from "./choices";

type Props = { setup: Setup; current: string; onChoose: (model: string) => void; onClose: () => void };

/** Takes the name of a model that no provider lists. */
export function TypedModelDialog({ setup, current, onChoose, onClose }: Props) {
  const [error, setError] = useState<Error | null>(null);
  const ready = setup.providers.flatMap((provider) => (provider.ready ? provider.name : []));
  const advice =
    ready.length > 0
      ? `Write it as provider:model. The providers that are set up: ${ready.join(", ")}.`
      : "No provider is set up yet. Add one in Settings.";

  function choose(model: string): void {
    if (!hasProvider(setup, model)) return setError(new Error(advice));
    onChoose(model);
    onClose();
  }

  return (
    <FormDialog
      title="Use another model"
      confirm="Use it"
      decline="Cancel"
      busy={false}
      error={error}
      onSubmit={(value) => choose(value("model").trim())}
      onClose={onClose}
    >
      <ModelInput label="The model’s name" current={current} />
    </FormDialog>
  );
}
