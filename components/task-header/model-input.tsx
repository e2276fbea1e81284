import { useId } from "react";
import { useModels, useSetup } from "@/components/data/setup";
import { Input } from "@/components/ui/form";
import type { Setup } from "@/server/core/setup";

/** A form's field named `model`, which suggests the models other than the `current` one. */
export function ModelInput({ label, current, isOptional }: { label: string; current: string; isOptional?: boolean }) {
  const { data: setup } = useSetup();
  const suggestions = useId();
  return (
    <>
      <Input
        label={label}
        name="model"
        list={suggestions}
        required={!isOptional}
        autoComplete="off"
        spellCheck={false}
        placeholder={isOptional ? `Keep ${current}` : "provider:model"}
      />
      <datalist id={suggestions}>{setup && <Suggestions setup={setup} without={current} />}</datalist>
    </>
  );
}

function Suggestions({ setup, without }: { setup: Setup; without: string }) {
  return useModels(setup).map((model) => model !== without && <option key={model}>{model}</option>);
}
