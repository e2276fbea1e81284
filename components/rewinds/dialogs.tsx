import { useEffect, useState } from "react";
import { z } from "zod";
import { stopAsking, useAsked, type Asked } from "@/components/data/rewinds";
import { StoredValue, useStored } from "@/components/data/stored";
import { useTask } from "@/components/data/tasks";
import { TaskLink } from "@/components/navigation/task-link";
import { Button, buttonClass } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { plain } from "@/components/ui/format";
import { isInSpans } from "@/server/core/lineage";
import type { TaskSummary } from "@/server/core/shapes";
import { nameOf } from "@/server/core/views";
import { ForkDialog } from "./fork-dialog";
import { RewindDialog } from "./rewind-dialog";

const storedText = new StoredValue(z.string(), "");

/** Shows the dialog that was asked for. The shell mounts this once. */
export function RewindDialogs() {
  const asked = useAsked();
  return asked && <AskedDialog key={asked.taskId} {...asked} />;
}

function AskedDialog({ taskId, ...asked }: Asked) {
  const task = useTask(taskId);
  const isGone = !task;
  useEffect(() => void (isGone && stopAsking()), [isGone]);
  if (!task) return null;
  return task.external ? <WhyNotDialog task={task} /> : <GoingBack task={task} {...asked} />;
}

/** Holds what a person has chosen and typed, which stays when they turn from a rewind to a fork. */
function GoingBack({ task, verb, step: askedStep }: Omit<Asked, "taskId"> & { task: TaskSummary }) {
  const [step, setStep] = useState(askedStep ?? latestKeptStep(task));
  // The text is stored until it is sent, since a stray click closes the dialog.
  const [text, setText] = useStored(`going-back:${task.id}`, storedText);
  const [dropped, setDropped] = useState<string[]>([]);
  const onText = (typed: string) => void setText(() => typed);
  const draft = { task, step, onStep: setStep, text, onText, dropped, onDropped: setDropped };
  return verb === "fork" ? <ForkDialog {...draft} /> : <RewindDialog {...draft} undo={verb === "undo"} />;
}

function latestKeptStep({ step, undoneSteps }: TaskSummary): number {
  return Math.max(1, isInSpans(undoneSteps, step) ? (undoneSteps.at(-1)?.from ?? 1) - 1 : step);
}

function WhyNotDialog({ task }: { task: TaskSummary }) {
  return (
    <Dialog title={`${plain(nameOf(task))} cannot be rewound or forked`} onClose={stopAsking}>
      <p className="text-secondary">
        Its agent keeps its own history, and its protocol has no way to take that back to an earlier step. You can still
        revert its files in the Changes tab, and tell it what to do instead.
      </p>
      <div className="mt-3 flex flex-wrap justify-end gap-2">
        <Button size="form" onClick={stopAsking}>
          Close
        </Button>
        <TaskLink
          taskId={task.id}
          tab="changes"
          className={buttonClass({ look: "primary", size: "form" })}
          onClick={stopAsking}
        >
          Open its changes
        </TaskLink>
      </div>
    </Dialog>
  );
}
