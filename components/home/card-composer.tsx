import { useEffect, useRef } from "react";
import { Composer } from "@/components/composer/composer";
import { useMissing } from "@/components/data/tasks";
import { useLog } from "@/components/data/transcript";
import type { TaskSummary } from "@/server/core/shapes";

/** A task's own composer, with its draft and its queue, hung under its card. */
export function CardComposer({ task, onClose }: { task: TaskSummary; onClose: () => void }) {
  // These keep the task on the board, and the composer's queue up to date.
  useMissing(task.id);
  useLog(task.id);
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => {
    panel.current?.querySelector("textarea")?.focus();
    panel.current?.scrollIntoView({ block: "nearest" });
  }, []);
  return (
    // oxlint-disable-next-line jsx-a11y/no-static-element-interactions -- it only hears the keys of the controls inside
    <div
      ref={panel}
      className="@container absolute -inset-x-px top-full rounded-b-lg border border-t-0 border-edge bg-card shadow-lg shadow-scrim/20"
      onKeyDown={(event) => {
        // The composer's own menus and dialogs take Escape first.
        if (event.key !== "Escape" || event.defaultPrevented || document.querySelector("dialog[open]")) return;
        event.preventDefault();
        onClose();
      }}
    >
      <Composer task={task} />
    </div>
  );
}
