import { useState } from "react";
import { useControl } from "@/components/data/controls";
import { useSubtree } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { CancelDialog } from "@/components/ui/cancel-dialog";
import { Form } from "@/components/ui/form";
import { plain } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import { amount, type Gauge } from "@/server/core/budget";
import type { Answer } from "@/server/core/questions";

export type AnswerProps = { onAnswer: (answer: Answer) => void };

export function Choices({ choices, onAnswer }: AnswerProps & { choices: string[] }) {
  return choices.map((choice, index) => (
    <button
      key={choice}
      type="button"
      onClick={() => onAnswer({ text: choice })}
      className="flex min-h-control items-center gap-2 rounded-md border border-edge px-1.5 py-1 text-left text-meta font-medium wrap-anywhere hover:bg-chip max-md:px-3"
    >
      <span
        aria-hidden
        className="w-4.5 shrink-0 rounded-sm bg-chip py-px text-center text-badge text-secondary max-md:hidden"
      >
        {index + 1}
      </span>
      {plain(choice)}
    </button>
  ));
}

export function RaiseForm({ limit, onAnswer }: AnswerProps & { limit: Gauge }) {
  // Sums are made in whole cents, steps, tokens or seconds. In binary, 1.10 times 100 is a little over 110.
  const scale = limit.name === "maxCostUsd" ? 100 : 1;
  const wholeUnits = (value: number) => Math.ceil(Number((value * scale).toFixed(6)));
  const [more, setMore] = useState(String(wholeUnits(limit.value / 2) / scale));
  const extra = wholeUnits(Number(more));
  const raised = (wholeUnits(Math.max(limit.value, limit.spent)) + extra) / scale;
  return (
    <Form className="flex gap-1.5" onValues={() => onAnswer({ limits: { [limit.name]: raised } })}>
      <input
        aria-label="How much to add"
        type="number"
        min={0}
        step="any"
        value={more}
        onChange={(event) => setMore(event.target.value)}
        className="field min-h-control bg-card py-0 md:text-meta"
      />
      <Button type="submit" look="tinted" disabled={!(extra > 0)}>
        Add {extra > 0 && amount(limit.name, extra / scale)}
      </Button>
    </Form>
  );
}

export function LimitAnswers({ taskId, limit, onAnswer }: AnswerProps & { taskId: string; limit: Gauge }) {
  const control = useControl([taskId]);
  return (
    <>
      <RaiseForm limit={limit} onAnswer={onAnswer} />
      <div className="grid grid-cols-2 gap-1.5">
        <Button busy={control.isPending} onClick={() => control.mutate({ verb: "wrap-up" })}>
          Wrap up
        </Button>
        <CancelButton taskId={taskId} />
      </div>
      <ErrorNote error={control.error} />
    </>
  );
}

export function CancelButton({ taskId }: { taskId: string }) {
  const control = useControl([taskId]);
  const affected = useSubtree(taskId)?.live ?? 1;
  const [cancelling, setCancelling] = useState(false);
  return (
    <>
      <Button onClick={() => setCancelling(true)}>Cancel…</Button>
      {cancelling && (
        <CancelDialog
          title="Cancel this task?"
          tasks={affected}
          busy={control.isPending}
          error={control.error}
          onCancel={(reason) => control.mutate({ verb: "cancel", reason }, { onSuccess: () => setCancelling(false) })}
          onClose={() => setCancelling(false)}
        />
      )}
    </>
  );
}
