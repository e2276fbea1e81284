import { clsx } from "clsx";
import { CircleX } from "lucide-react";
import { useState } from "react";
import { useCommand } from "@/components/commands/use-command";
import { isLive } from "@/components/data/board";
import { useSettleFailures } from "@/components/data/commands";
import { useCan } from "@/components/data/me";
import { useLineage, useTask } from "@/components/data/tasks";
import { Crumbs } from "@/components/navigation/crumbs";
import { openTask } from "@/components/navigation/open-task";
import { ModelDialog } from "@/components/task-header/model-dialog";
import { Ago } from "@/components/ui/age";
import { Button } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import { useListedElement, type Elements } from "@/components/ui/use-elements";
import { OPEN_TASK } from "./commands";
import type { FailureItem } from "./use-items";
import { useSteady } from "./use-steady";

/** A run that has failed. Once it is retried or dismissed, the card keeps its room for as long as the list holds still. */
export function FailureCard({ item, cards }: { item: FailureItem; cards: Elements }) {
  const { taskId, open } = item;
  const task = useTask(taskId);
  const lineage = useLineage(taskId);
  const operates = useCan("operator");
  const settle = useSettleFailures();
  const [choosesModel, setChoosesModel] = useState(false);
  const { card, height, dropStrayClick } = useSteady(open);
  useListedElement(cards, open ? item.id : null, card);
  useCommand(
    OPEN_TASK,
    () => openTask({ taskId }),
    () => card.current?.contains(document.activeElement) ?? false,
  );
  const act = (verb: "retry" | "dismiss") => task && settle.mutate({ verb, tasks: [task] });

  return (
    <article
      ref={card}
      aria-label={open ? "Failed" : "Closed failure"}
      aria-busy={settle.isPending}
      tabIndex={-1}
      style={{ minHeight: open ? undefined : height }}
      onClickCapture={dropStrayClick}
      className={clsx(
        "flex shrink-0 flex-col gap-1.5 rounded-lg border p-3",
        open ? "bg-card" : "border-dashed border-edge",
      )}
    >
      {!open && <output className="m-auto text-muted">{task && isLive(task) ? "Started again" : "Closed"}</output>}
      {open && task && (
        <>
          <div className="flex items-center gap-1.5 text-meta text-muted">
            <CircleX className="text-red" />
            <h3 className="mr-auto font-medium text-red">Failed</h3>
            <Ago at={task.activity.since} />
          </div>
          <Crumbs tasks={lineage} className="text-meta *:last:font-medium *:last:text-secondary" />
          <p className="wrap-anywhere">{plain(task.openFailure ?? "")}</p>
          {operates ? (
            <div className="mt-0.5 flex gap-1.5 *:flex-1">
              {task.can.resume && (
                <Button look="tinted" busy={settle.isPending} onClick={() => act("retry")}>
                  Retry
                </Button>
              )}
              {task.can.resume && !task.external && <Button onClick={() => setChoosesModel(true)}>Other model…</Button>}
              <Button busy={settle.isPending} onClick={() => act("dismiss")}>
                Dismiss
              </Button>
            </div>
          ) : (
            <p className="text-meta text-muted">An operator or an owner can retry or dismiss this.</p>
          )}
          <ErrorNote error={settle.error} />
          {choosesModel && (
            <ModelDialog task={task} onRetry={() => act("retry")} onClose={() => setChoosesModel(false)} />
          )}
        </>
      )}
    </article>
  );
}
