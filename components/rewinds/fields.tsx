import { useEffect, useMemo, useRef } from "react";
import { useLog } from "@/components/data/transcript";
import { Field } from "@/components/ui/field";
import { plain } from "@/components/ui/format";
import { hasMod, isEnter } from "@/components/ui/keys";
import { Select } from "@/components/ui/select";
import type { TaskEvent } from "@/server/core/events";
import { isInSpans } from "@/server/core/lineage";
import { callsOf, textOf } from "@/server/core/reply";
import type { TaskSummary } from "@/server/core/shapes";
import { headline } from "@/server/core/text";

// The fields that the dialogs of a rewind and of a fork share.

export type Draft = {
  task: TaskSummary;
  step: number;
  onStep: (step: number) => void;
  text: string;
  onText: (text: string) => void;
  /** The ids of the messages and answers that the model is not to get again. */
  dropped: string[];
  onDropped: (ids: string[]) => void;
};

/** A few words on each step: how its reply starts, or else the tools that it called. */
function gistsOf(events: TaskEvent[]): Map<number, string> {
  const gists = new Map<number, string>();
  for (const event of events) {
    if (event.type !== "reply.recorded") continue;
    const tools = new Set(callsOf(event.parts).map(({ tool }) => tool));
    gists.set(event.step, headline(plain(textOf(event.parts).trim() || [...tools].join(", ")), 70));
  }
  return gists;
}

/** It takes the focus, so that the arrow keys or a number pick the step. */
export function StepField({ label, task, step, onStep }: Draft & { label: string }) {
  const { log } = useLog(task.id);
  const gists = useMemo(() => gistsOf(log?.events ?? []), [log]);
  const select = useRef<HTMLSelectElement>(null);
  // The dialog around it opens, and moves the focus, after this effect.
  useEffect(() => queueMicrotask(() => select.current?.focus()), []);
  const steps = Array.from({ length: task.step }, (_, index) => index + 1);
  return (
    <Field label={label}>
      {(id) => (
        <Select id={id} ref={select} value={step} onChange={({ target }) => onStep(Number(target.value))}>
          {steps.map((each) => (
            <option key={each} value={each}>
              {[each, isInSpans(task.undoneSteps, each) && "undone", gists.get(each)].filter(Boolean).join(" · ")}
            </option>
          ))}
        </Select>
      )}
    </Field>
  );
}

export function MessageField({ text, onText }: Draft) {
  return (
    <Field label="What to do differently">
      {(id) => (
        <textarea
          id={id}
          value={text}
          placeholder="Optional. It reads this before it takes the step."
          onChange={({ target }) => onText(target.value)}
          onKeyDown={(event) => isEnter(event) && hasMod(event) && event.currentTarget.form?.requestSubmit()}
          className="field block field-sizing-content max-h-40 min-h-13 py-1.5"
        />
      )}
    </Field>
  );
}

/** A field's text, or undefined if it was left empty. */
export const ifGiven = (text: string): string | undefined => text.trim() || undefined;
