import { useEditTask } from "@/components/data/commands";
import { Input } from "@/components/ui/form";
import { FormDialog } from "@/components/ui/form-dialog";
import type { TaskSummary } from "@/server/core/shapes";
import { nameOf } from "@/server/core/views";

export function RenameDialog({ task, onClose }: { task: TaskSummary; onClose: () => void }) {
  const rename = useEditTask(task.id);
  return (
    <FormDialog
      title="Rename this task"
      confirm="Rename"
      decline="Keep its name"
      busy={rename.isPending}
      error={rename.error}
      onSubmit={(value) => rename.mutate({ name: value("name").trim() || null }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <Input
        label="Name"
        name="name"
        required={false}
        autoComplete="off"
        maxLength={64}
        defaultValue={task.name ?? ""}
        placeholder={nameOf({ ...task, name: null })}
        onFocus={({ target }) => target.select()}
      />
      <p className="-mt-1.5 text-meta text-muted">Leave it empty to remove the name.</p>
    </FormDialog>
  );
}
