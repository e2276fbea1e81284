import { Play } from "lucide-react";
import { CommandButton } from "@/components/commands/command-button";
import { isEnding } from "@/components/data/board";
import { useControl } from "@/components/data/controls";
import { useCan } from "@/components/data/me";
import { liveTasksFrom, useBoard } from "@/components/data/tasks";
import { plain } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import { StatusIcon } from "@/components/ui/status-icon";
import type { TaskSummary } from "@/server/core/shapes";
import { count, headline } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import { RESUME } from "./commands";

function describeWait(taskId: string, paused: TaskSummary[]): string | null {
  const [first] = paused;
  if (!first) return null;
  if (first.id === taskId) return "It cannot wrap up while it is paused.";
  const name = headline(plain(nameOf(first)), 64);
  return paused.length === 1
    ? `Its wrap-up waits for ${name}, which is paused.`
    : `Its wrap-up waits for ${name} and ${count(paused.length - 1, "other task")}, which are paused.`;
}

/** For a task that is wrapping up: says if a pause, its own or one below it, keeps it from finishing. */
export function WrapUpWait({ taskId }: { taskId: string }) {
  const control = useControl([taskId]);
  const operates = useCan("operator");
  const wait = useBoard((board) =>
    describeWait(
      taskId,
      liveTasksFrom(board, taskId).filter((task) => task.paused && !isEnding(task)),
    ),
  );
  if (!wait) return null;
  return (
    <div className="flex min-h-9 shrink-0 items-center gap-2 border-b bg-amber-tint py-1 pr-3 pl-5 text-meta @max-xl:pl-3">
      <StatusIcon kind="needs_you" />
      <output className="mr-auto font-medium wrap-anywhere text-amber">{wait}</output>
      <ErrorNote error={control.error} />
      {operates && (
        <CommandButton
          size="small"
          command={RESUME}
          busy={control.isPending}
          onRun={() => control.mutate({ verb: "resume" })}
        >
          <Play /> Resume to wrap up
        </CommandButton>
      )}
    </div>
  );
}
