import { clsx } from "clsx";
import { ChevronRight } from "lucide-react";
import { Fragment, useMemo } from "react";
import { useWho } from "@/components/data/me";
import { useCanGoBack, useForksOf } from "@/components/data/rewinds";
import { ForkLinks } from "@/components/rewinds/fork-links";
import { RewindNote } from "@/components/rewinds/rewind-note";
import { entriesOf, type Entry, type Log } from "@/server/core/entries";
import { isInSpans } from "@/server/core/lineage";
import { stepsInWords, type StepSpan } from "@/server/core/moments";
import { withFolds, type Fold } from "@/server/core/rewind-entries";
import { EntryView } from "./entry";

type Props = {
  log: Log;
  undone: StepSpan[];
  /** The step that the reader had got to before this visit, if they have missed any. */
  leftOff: number | null;
  /** A fold is open if it has one of these steps. */
  opened: number[];
  onOpened: (steps: number[]) => void;
};

/** A log's entries, with those of undone steps folded away. */
export function Rows({ log, undone, leftOff, opened, onOpened }: Props) {
  const { taskId } = log;
  const who = useWho();
  const rows = useMemo(() => withFolds(entriesOf(log, who), undone), [log, who, undone]);
  const canGoBack = useCanGoBack(taskId);
  const forks = useForksOf(taskId) ?? [];
  const forksIn = (span: StepSpan) => (
    <ForkLinks sourceId={taskId} forks={forks.filter(({ step }) => isInSpans([span], step))} />
  );

  function entryRow(entry: Entry) {
    if (entry.kind === "rewind") return <RewindNote key={entry.key} log={log} entry={entry} />;
    return (
      <Fragment key={entry.key}>
        {entry.kind === "step" && entry.step === leftOff && (
          <p className="mt-2 flex items-center gap-2 text-meta font-medium text-accent">
            <span className="grow border-t border-accent" />
            You left off here
            <span className="grow border-t border-accent" />
          </p>
        )}
        <EntryView taskId={taskId} entry={entry} canGoBack={canGoBack} />
        {entry.kind === "step" && forksIn({ from: entry.step, to: entry.step })}
      </Fragment>
    );
  }

  function foldRow(fold: Fold) {
    const others = opened.filter((step) => !isInSpans([fold], step));
    const isOpen = others.length < opened.length;
    return (
      <Fragment key={fold.key}>
        <div data-step={isOpen ? undefined : fold.to} className="mt-2 rounded-md border border-dashed border-edge">
          <button
            type="button"
            aria-expanded={isOpen}
            onClick={() => onOpened(isOpen ? others : [...opened, fold.to])}
            className="sticky top-0 z-1 flex min-h-control w-full items-center gap-2 rounded-md bg-centre px-2 text-meta text-secondary hover:bg-chip"
          >
            <ChevronRight className={clsx("size-3! text-muted", isOpen && "rotate-90")} />
            Undone: {stepsInWords([fold])}
          </button>
          {isOpen && (
            <div className="flex flex-col gap-2 px-3 pb-3 *:scroll-mt-control">{fold.entries.map(entryRow)}</div>
          )}
        </div>
        {!isOpen && forksIn(fold)}
      </Fragment>
    );
  }

  return rows.map((row) => (row.kind === "fold" ? foldRow(row) : entryRow(row)));
}
