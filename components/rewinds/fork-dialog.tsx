import { useRequestId } from "@/components/data/request-id";
import { stopAsking, useFork, useForkPreview } from "@/components/data/rewinds";
import { openTask } from "@/components/navigation/open-task";
import { ModelInput } from "@/components/task-header/model-input";
import { Input } from "@/components/ui/form";
import { FormDialog } from "@/components/ui/form-dialog";
import { plain } from "@/components/ui/format";
import { nameOf } from "@/server/core/views";
import { ifGiven, MessageField, StepField, type Draft } from "./fields";
import { idsAmong, SaidChoices } from "./said";

/** A source with no name goes by the start of its prompt, of which a name can have only the words. */
const nameOfFork = (source: string): string =>
  `${(source.match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]*/gu) ?? []).slice(0, 5).join(" ").slice(0, 58)} fork`.trim();

export function ForkDialog(draft: Draft) {
  const { task, step, text, onText, dropped, onDropped } = draft;
  const facts = useForkPreview(task.id, step);
  const fork = useFork(task.id);
  const idFor = useRequestId();
  const kept = facts.data?.kept ?? [];
  const busy = fork.isPending || facts.isPending || facts.isPlaceholderData;

  function submit(value: (name: string) => string): void {
    if (busy || facts.error) return;
    const choices = { step, text: ifGiven(text), name: ifGiven(value("name")), model: ifGiven(value("model")) };
    fork.mutate({ id: idFor({ ...choices, dropped }), forget: idsAmong(kept, dropped), ...choices }, { onSuccess });
  }

  function onSuccess({ id }: { id: string }): void {
    onText("");
    stopAsking();
    openTask({ taskId: id, beside: task.id });
  }

  return (
    <FormDialog
      title={`Fork ${plain(nameOf(task))}`}
      confirm="Fork"
      decline="Not now"
      busy={busy}
      disabled={facts.error !== null}
      error={facts.error ?? fork.error}
      onSubmit={submit}
      onClose={stopAsking}
    >
      <StepField label="Take this step another way" {...draft} />
      <p className="text-secondary">
        A new run starts in a checkout of its own, with the history and the changes from before step {step}. It does not
        get your uncommitted files. This task stays as it is.
      </p>
      <SaidChoices
        title="The fork is told these too. Clear one to drop it."
        said={kept}
        dropped={dropped}
        onChange={onDropped}
      />
      <MessageField {...draft} />
      <div className="grid gap-3 md:grid-cols-2">
        <Input label="Name" name="name" required={false} autoComplete="off" defaultValue={nameOfFork(nameOf(task))} />
        <ModelInput label="Another model" current={task.model} isOptional />
      </div>
    </FormDialog>
  );
}
