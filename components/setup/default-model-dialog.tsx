import { useState } from "react";
import { useProviderTests } from "@/components/data/provider-tests";
import { useModels } from "@/components/data/setup";
import { setupChanges } from "@/components/data/setup-changes";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/form";
import { ErrorNote } from "@/components/ui/notice";
import { Select } from "@/components/ui/select";
import type { Setup } from "@/server/core/setup";
import { ChangeDialog, Help } from "./change-dialog";

/** No model has this name, since it has no provider. */
const TYPED = "other";

export function DefaultModelDialog({ setup, onClose }: { setup: Setup; onClose: () => void }) {
  const ready = setup.providers.filter((provider) => provider.ready);
  // A provider that suggests no models is asked for its list.
  const tests = useProviderTests(ready, (provider) => provider.models.length === 0);
  const models = useModels(setup);
  const [picked, setPicked] = useState<string>();
  const model = picked ?? models[0] ?? TYPED;
  return (
    <ChangeDialog
      title="Choose the default model"
      confirm="Save and test"
      send={(value) => setupChanges.chooseDefaultModel(model === TYPED ? value("model") : model)}
      onClose={onClose}
    >
      <Field label="Default model">
        {(id) => (
          <Select id={id} value={model} onChange={({ target }) => setPicked(target.value)}>
            {models.map((name) => (
              <option key={name}>{name}</option>
            ))}
            <option value={TYPED}>Another model…</option>
          </Select>
        )}
      </Field>
      <Help>
        {tests.some(({ isFetching }) => isFetching)
          ? "Asking for the lists of models…"
          : "New tasks use it, unless they or their agent name another."}
      </Help>
      {model === TYPED && (
        <Input label="Its name" name="model" placeholder={`${ready[0]?.name ?? "provider"}:model`} spellCheck={false} />
      )}
      {tests.map(
        ({ data }, index) => data?.error && <ErrorNote key={ready[index]?.name} error={new Error(data.error)} />,
      )}
    </ChangeDialog>
  );
}
