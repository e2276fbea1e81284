import { useUnsentTexts } from "./use-composer";

/** What was written to a task that is gone, so that it can be copied. */
export function Unsent({ taskId }: { taskId: string }) {
  const texts = useUnsentTexts(taskId);
  if (texts.length === 0) return null;
  return (
    <label className="mx-auto flex w-full max-w-240 shrink-0 flex-col gap-1.5 px-5 pb-4 text-meta text-muted">
      What you wrote to it, and did not send
      <textarea
        readOnly
        value={texts.join("\n\n")}
        className="field field-sizing-content max-h-[30vh] resize-none text-body text-primary"
      />
    </label>
  );
}
