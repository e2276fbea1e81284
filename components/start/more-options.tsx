import { SlidersHorizontal } from "lucide-react";
import { useEffect, useRef } from "react";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { withInvisiblesShown } from "@/components/ui/format";
import { Select } from "@/components/ui/select";
import type { ChangeForm, FormValues } from "./form-values";
import { countOptionsSet, LIMIT_FIELDS, type OptionError } from "./options";
import type { Safeguards } from "./use-safeguards";

type ButtonProps = { form: FormValues; isOpen: boolean; onClick: () => void };

/** It counts the options that are set, since they apply while they are folded too. */
export function MoreOptionsButton({ form, isOpen, onClick }: ButtonProps) {
  const set = countOptionsSet(form);
  return (
    <Button
      look="quiet"
      aria-label={set > 0 ? `More options, ${set} set` : "More options"}
      aria-expanded={isOpen}
      title="More options: limits, priority, the branch to start from, who sees it, and a schema"
      className="gap-1! px-1.5! aria-expanded:bg-chip max-md:px-2.5!"
      onClick={onClick}
    >
      <SlidersHorizontal />
      {set > 0 && <span className="text-accent tabular-nums">{set}</span>}
    </Button>
  );
}

type Props = {
  form: FormValues;
  safeguards: Safeguards;
  takesBudget: boolean;
  /** Its field is marked, and gets the focus. */
  error: OptionError | null;
  onChange: ChangeForm;
};

export function MoreOptions({ form, safeguards: { isolated, repository }, takesBudget, error, onChange }: Props) {
  const fields = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (error) fields.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
  }, [error]);
  const bind = (name: keyof FormValues) => ({
    value: form[name],
    "aria-invalid": error?.field === name,
    onChange: ({ target }: { target: { value: string } }) => onChange({ [name]: target.value }),
  });
  const otherBranches = (repository?.branches ?? [form.base]).filter(
    (name) => name && (name !== repository?.current || name === form.base),
  );
  const currentBranch = withInvisiblesShown(repository?.current ?? "What the folder has checked out");

  return (
    <div ref={fields} className="grid gap-3 border-t p-3 **:disabled:text-muted @md:grid-cols-2 @2xl:grid-cols-3">
      {LIMIT_FIELDS.map(({ name, label }) => {
        const isBudget = name === "maxCostUsd";
        return (
          <Field key={name} label={label}>
            {(id) => (
              // A field of the type `number` would report text that is no number as empty, and so as no limit.
              <input
                id={id}
                inputMode={isBudget ? "decimal" : "numeric"}
                autoComplete="off"
                disabled={isBudget && !takesBudget}
                placeholder={!isBudget ? "The agent’s default" : takesBudget ? "No limit" : "Not for this agent"}
                className="field aria-invalid:border-red"
                {...bind(name)}
              />
            )}
          </Field>
        );
      })}
      <Field label="Priority while it waits for its turn">
        {(id) => (
          <Select id={id} {...bind("priority")}>
            <option value="10">High</option>
            <option value="">Normal</option>
            <option value="-10">Low</option>
          </Select>
        )}
      </Field>
      <Field label="Branch to start from">
        {(id) => (
          <Select id={id} disabled={!isolated} {...bind("base")}>
            <option value="">{isolated ? currentBranch : "Only for its own branch"}</option>
            {otherBranches.map((name) => (
              <option key={name} value={name}>
                {withInvisiblesShown(name)}
              </option>
            ))}
          </Select>
        )}
      </Field>
      <Field label="Who sees it">
        {(id) => (
          <Select id={id} {...bind("audience")}>
            <option value="">Everyone with an account</option>
            <option value="private">Private: you and the owners</option>
          </Select>
        )}
      </Field>
      <div className="@2xl:col-span-2">
        <Field label="JSON Schema for its result">
          {(id) => (
            <textarea
              id={id}
              spellCheck={false}
              placeholder="None"
              className="field block field-sizing-content max-h-60 resize-none py-1.5 font-mono text-code aria-invalid:border-red"
              {...bind("schema")}
            />
          )}
        </Field>
      </div>
    </div>
  );
}
