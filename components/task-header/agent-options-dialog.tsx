import { useState } from "react";
import { useEditTask, useOptionValues } from "@/components/data/commands";
import { useCan } from "@/components/data/me";
import { Caution } from "@/components/ui/caution";
import { Field } from "@/components/ui/field";
import { FormDialog } from "@/components/ui/form-dialog";
import { Skeleton } from "@/components/ui/notice";
import { Select } from "@/components/ui/select";
import type { OptionSummary, OptionValue } from "@/server/core/agent-options";
import type { TaskSummary } from "@/server/core/shapes";

/** Changes an external agent's own options, such as its model and its mode. */
export function AgentOptionsDialog({ task, onClose }: { task: TaskSummary; onClose: () => void }) {
  const offered = useOptionValues(task);
  const edit = useEditTask(task.id);
  const [changed, setChanged] = useState<Record<string, string>>({});
  return (
    <FormDialog
      title={`Options of ${task.agent}`}
      confirm="Change"
      decline="Leave them as they are"
      busy={edit.isPending}
      disabled={Object.keys(changed).length === 0}
      error={edit.error ?? offered.error}
      onSubmit={() => edit.mutate({ agentOptions: changed }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p className="text-secondary">
        These are the agent’s own. A change shows once the agent has confirmed it, and holds when the task is continued.
      </p>
      {offered.isPending && <Skeleton label="Loading its options" />}
      {offered.data &&
        task.agentOptions.map((option) => (
          <OptionField
            key={option.id}
            option={option}
            values={offered.data.find(({ id }) => id === option.id)?.values ?? []}
            chosen={changed[option.id] ?? option.pending ?? option.value}
            onChange={(value) => setChanged({ ...changed, [option.id]: value })}
          />
        ))}
    </FormDialog>
  );
}

type FieldProps = { option: OptionSummary; values: OptionValue[]; chosen: string; onChange: (value: string) => void };

function OptionField({ option, values, chosen, onChange }: FieldProps) {
  const isOwner = useCan("owner");
  const selected = values.find(({ value }) => value === chosen);
  const unavailable = values.find((each) => each.unavailable)?.unavailable;
  const barrier = (each: OptionValue) =>
    each.unavailable ? " (unavailable)" : each.widens && !isOwner ? " (for owners)" : "";
  return (
    <Field label={option.name}>
      {(id) => (
        <>
          <Select
            id={id}
            aria-describedby={`${id}-help`}
            value={chosen}
            onChange={({ target }) => onChange(target.value)}
          >
            {!selected && <option>{chosen}</option>}
            {values.map((each) => (
              <option key={each.value} value={each.value} disabled={barrier(each) !== ""}>
                {each.name + barrier(each)}
              </option>
            ))}
          </Select>
          <div id={`${id}-help`} className="text-meta wrap-anywhere text-muted *:mt-1.5">
            {selected?.description && <p>{selected.description}</p>}
            {unavailable && <p>Some are unavailable. {unavailable}</p>}
            {selected?.widens && (
              <Caution>It may then edit files and run commands without asking, outside Tiller’s sandbox.</Caution>
            )}
          </div>
        </>
      )}
    </Field>
  );
}
