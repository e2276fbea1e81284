import { useState } from "react";
import { tasksIn } from "@/components/data/backlogs";
import { useSettleFailures } from "@/components/data/commands";
import { useBoard } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/form-dialog";
import type { TaskSummary } from "@/server/core/shapes";
import { count } from "@/server/core/text";

type Choice = { verb: "retry" | "dismiss"; tasks: TaskSummary[] };

const WORDS = {
  retry: { verb: "Retry", effect: "Each carries on from where it failed, on the model that it had." },
  dismiss: { verb: "Dismiss", effect: "They leave everyone’s inbox, and stay in the list of runs." },
};

const isSameEnding = (a: TaskSummary, b: TaskSummary): boolean =>
  a.id === b.id && a.endingToRead?.at === b.endingToRead?.at;

/** One outage fails many runs. These act on all that are in the inbox. */
export function AllFailures() {
  const failed = useBoard((board) => tasksIn(board, "failed")) ?? [];
  const retriable = failed.filter(({ can }) => can.resume);
  const settle = useSettleFailures();
  const [choice, setChoice] = useState<Choice | null>(null);

  function close(): void {
    settle.reset();
    setChoice(null);
  }
  // While the dialog was open, someone may have dealt with some of them, and one may have failed anew.
  const stillFailed = choice?.tasks.filter((seen) => failed.some((task) => isSameEnding(task, seen))) ?? [];

  return (
    <>
      {failed.length > 1 && (
        <div className="flex shrink-0 items-center gap-1 border-t py-1 pr-2 pl-4 text-meta">
          <span className="mr-auto text-red">{failed.length} failed</span>
          {retriable.length > 0 && (
            <Button look="quiet" onClick={() => setChoice({ verb: "retry", tasks: retriable })}>
              Retry all…
            </Button>
          )}
          <Button look="quiet" onClick={() => setChoice({ verb: "dismiss", tasks: failed })}>
            Dismiss all…
          </Button>
        </div>
      )}
      {choice && (
        <FormDialog
          title={`${WORDS[choice.verb].verb} ${count(choice.tasks.length, "failed run")}?`}
          confirm={WORDS[choice.verb].verb}
          decline="Leave them"
          busy={settle.isPending}
          error={settle.error}
          onSubmit={() => settle.mutate({ verb: choice.verb, tasks: stillFailed }, { onSuccess: close })}
          onClose={close}
        >
          <p className="text-secondary">{WORDS[choice.verb].effect}</p>
        </FormDialog>
      )}
    </>
  );
}
