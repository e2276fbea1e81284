import { Check, ChevronDown } from "lucide-react";
import { useId, useRef, useState } from "react";
import { useCommand } from "@/components/commands/use-command";
import { ALL_STEPS, isAllSteps } from "@/components/data/changes";
import { Button } from "@/components/ui/button";
import { MENU_ITEM } from "@/components/ui/menu";
import type { ChangedFile, StepRange } from "@/server/core/changes";
import { count } from "@/server/core/text";
import { CHOOSE_STEPS } from "./commands";

function labelOf(range: StepRange, reviewedStep: number): string {
  const { from = 1, to } = range;
  if (isAllSteps(range)) return "All changes";
  if (to !== undefined) return from === to ? `Step ${to}` : `Steps ${from} to ${to}`;
  return reviewedStep > 0 && from === reviewedStep + 1
    ? `Since your last review, step ${reviewedStep}`
    : `From step ${from}`;
}

type Props = {
  range: StepRange;
  onChange: (range: StepRange) => void;
  /** The files of all the task's changes, whatever the range. */
  allFiles: ChangedFile[];
  lastStep: number;
  reviewedStep: number;
};

function Choices({ range, onChange, allFiles, lastStep, reviewedStep }: Props) {
  const [from, setFrom] = useState(String(range.from ?? 1));
  const [to, setTo] = useState(String(range.to ?? ""));
  const filesByStep = Map.groupBy(
    allFiles.flatMap(({ steps }) => steps),
    (step) => step,
  );

  function choice(offered: StepRange, detail?: string) {
    const label = labelOf(offered, reviewedStep);
    const isChosen = offered.from === range.from && offered.to === range.to;
    return (
      <button key={label} type="button" aria-current={isChosen} className={MENU_ITEM} onClick={() => onChange(offered)}>
        <Check className={isChosen ? undefined : "invisible"} />
        {label}
        <span className="ml-auto font-normal text-muted">{detail}</span>
      </button>
    );
  }

  return (
    <>
      {choice(ALL_STEPS)}
      {reviewedStep > 0 ? (
        choice({ from: reviewedStep + 1 })
      ) : (
        <p className="py-1.5 pr-2 pl-7.5 text-meta text-muted">
          “Since your last review” appears once you have viewed every file, or sent comments.
        </p>
      )}
      <div className="my-1 max-h-[min(16rem,35vh)] overflow-y-auto border-t pt-1 empty:hidden">
        {[...filesByStep]
          .toSorted(([a], [b]) => b - a)
          .map(([step, files]) => choice({ from: step, to: step }, count(files.length, "file")))}
      </div>
      <form
        className="flex items-center gap-2 border-t p-2 pb-1 text-meta text-secondary"
        onSubmit={(event) => {
          event.preventDefault();
          onChange({ from: Number(from), to: to ? Number(to) : undefined });
        }}
      >
        Steps
        <input
          aria-label="From step"
          type="number"
          required
          min={1}
          max={lastStep}
          value={from}
          onChange={({ target }) => setFrom(target.value)}
          className="field px-1.5"
        />
        to
        <input
          aria-label="To step"
          type="number"
          placeholder="last"
          min={from}
          max={lastStep}
          value={to}
          onChange={({ target }) => setTo(target.value)}
          className="field px-1.5"
        />
        <Button type="submit">Show</Button>
      </form>
    </>
  );
}

/** Chooses the steps whose changes are shown. */
export function RangePicker(props: Props) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const popover = useRef<HTMLDivElement>(null);
  const [isOpen, setIsOpen] = useState(false);
  useCommand(CHOOSE_STEPS, () => {
    button.current?.focus();
    button.current?.click();
  });
  return (
    <>
      <Button
        ref={button}
        popoverTarget={id}
        onClick={({ currentTarget }) => {
          const { bottom, left } = currentTarget.getBoundingClientRect();
          popover.current?.style.setProperty("inset", `${bottom + 4}px auto auto ${left}px`);
        }}
      >
        {labelOf(props.range, props.reviewedStep)} <ChevronDown />
      </Button>
      <div
        ref={popover}
        id={id}
        popover="auto"
        onBeforeToggle={({ newState }) => setIsOpen(newState === "open")}
        className="w-76 rounded-lg border border-edge bg-card p-1 text-primary"
      >
        {isOpen && (
          <Choices
            {...props}
            onChange={(range) => {
              popover.current?.hidePopover();
              props.onChange(range);
            }}
          />
        )}
      </div>
    </>
  );
}
