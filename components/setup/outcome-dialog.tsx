import { CircleCheck } from "lucide-react";
import { setupChanges, useSetupChange } from "@/components/data/setup-changes";
import { Button } from "@/components/ui/button";
import { Caution } from "@/components/ui/caution";
import { Dialog } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { ErrorNote } from "@/components/ui/notice";
import { Select } from "@/components/ui/select";
import type { SavedChange } from "@/server/core/setup-changes";
import { count } from "@/server/core/text";
import { defaultProviderOf, titleOf } from "./providers";

type Props = {
  saved: SavedChange;
  /** Whether one of the models that the test found can be made the default here. */
  offersModels: boolean;
  onCorrect: () => void;
  onClose: () => void;
};

/** Says that a change is saved, how its test went, and what else the owner should know. */
export function OutcomeDialog({ saved: { setup, notes, test }, offersModels, onCorrect, onClose }: Props) {
  const choice = useSetupChange();
  const current = defaultProviderOf(setup) ? setup.defaultModel : null;
  const listed = test && offersModels ? test.models.map((id) => `${test.provider}:${id}`) : [];
  function finish(model: string): void {
    if (!model || model === current) onClose();
    else choice.mutate(() => setupChanges.chooseDefaultModel(model), { onSuccess: onClose });
  }
  return (
    <Dialog title={test?.error ? "Saved, but the test failed" : "Saved"} onClose={onClose}>
      <Form className="flex flex-col gap-3" onValues={(value) => finish(value("model"))}>
        {test?.error && <ErrorNote error={new Error(test.error)} />}
        {test && !test.error && (
          <output className="flex items-center gap-1.5">
            <CircleCheck className="text-accent" />
            Connected to {titleOf(test.provider)}, which lists {count(test.models.length, "model")}.
          </output>
        )}
        {notes.map((note) => (
          <Caution key={note}>{note}</Caution>
        ))}
        {listed.length > 0 && (
          <Field label="Default model">
            {(id) => (
              <Select id={id} name="model">
                {[...new Set([...(current ? [current] : []), ...listed])].map((model) => (
                  <option key={model}>{model}</option>
                ))}
              </Select>
            )}
          </Field>
        )}
        <ErrorNote error={choice.error} />
        <div className="flex flex-wrap justify-end gap-2">
          {test?.error && (
            <Button size="form" onClick={onCorrect}>
              Correct it
            </Button>
          )}
          <Button size="form" look="primary" type="submit" busy={choice.isPending}>
            Done
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
