import { clsx } from "clsx";
import { ArrowDown } from "lucide-react";
import { memo, useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { defineCommand } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { firstSeq, lastSeq } from "@/components/data/log";
import { useReading, type Direction } from "@/components/data/reading";
import { useOnRewindHere } from "@/components/data/rewinds";
import { useBoard } from "@/components/data/tasks";
import { useHasLatelyTaken } from "@/components/data/transcript";
import { useTimesOpened } from "@/components/navigation/open-task";
import { Button } from "@/components/ui/button";
import { ErrorNote, Notice, Skeleton } from "@/components/ui/notice";
import { isInSpans } from "@/server/core/lineage";
import type { StepSpan } from "@/server/core/moments";
import { EarlierResults } from "./earlier-results";
import { Rows } from "./rows";
import { useSelectionIn } from "./selection";
import { useFollow } from "./use-follow";
import { useLeftOff } from "./use-left-off";

const SCROLL_TRANSCRIPT = defineCommand({ group: "This task", label: "Scroll the transcript", keys: ["r"] });

/** Room above the step that a reader returns to, for the line that says so. */
const LEFT_OFF_MARGIN_PX = 56;

const NO_STEPS: StepSpan[] = [];

export const Transcript = memo(function Transcript({
  taskId,
  name,
  step,
  ending,
}: {
  taskId: string;
  name: string;
  step: number | null;
  /** Shown after the latest entry. */
  ending: ReactNode;
}) {
  const { scroller, content, following, isFollowing, follow, followIfAtEnd, keepingPlace } = useFollow();
  const selected = useSelectionIn(content);
  const undone = useBoard(({ tasks }) => tasks.get(taskId)?.undoneSteps) ?? NO_STEPS;
  // With some of them folded, the latest steps may not fill the pane. Earlier ones then load unasked, and are kept.
  const endsInFolds = useHasLatelyTaken(taskId, undone);
  const { log, error, detached, load, letGo } = useReading(taskId, following && !selected && !endsInFolds);
  useCommand(SCROLL_TRANSCRIPT, () => scroller.current?.focus());
  const [opened, setOpened] = useState<number[]>([]);

  function openFolds(steps: number[]): void {
    // Otherwise the pane would stay at its end, and the fold would open upwards, out of sight.
    follow(false);
    setOpened(steps);
  }

  function go(direction: Direction, afterJump?: () => void): void {
    if (direction !== "later" && !(direction === "earlier" && endsInFolds)) follow(false);
    const around = (change: () => void) => {
      if (typeof direction === "string") return keepingPlace(change);
      follow(false);
      change();
      if (isInSpans(undone, direction.step)) flushSync(() => setOpened((steps) => [...steps, direction.step]));
      content.current?.querySelector(`[data-step="${direction.step}"]`)?.scrollIntoView();
      afterJump?.();
    };
    load.mutate({ direction, around });
  }

  function showLatest(): void {
    follow(true);
    letGo();
    load.reset();
    follow(true);
  }

  const loaded = log !== undefined;
  const goToStep = useEffectEvent((target: number) => go({ step: target }));
  const visit = `${step} ${useTimesOpened({ taskId, step })}`;
  const lastVisit = useRef("");
  useEffect(() => {
    if (!step || !loaded || lastVisit.current === visit) return;
    lastVisit.current = visit;
    goToStep(step);
  }, [step, loaded, visit]);

  const leftOff = useLeftOff(taskId, {
    scroller,
    isFollowing,
    undone,
    goTo(target, onArrival) {
      // A link to a step comes first, and so does a place that the reader has scrolled to.
      if (step || !isFollowing()) return onArrival();
      go({ step: target }, () => {
        followIfAtEnd();
        if (!isFollowing()) scroller.current?.scrollBy({ top: -LEFT_OFF_MARGIN_PX });
        onArrival();
      });
    },
  });

  // After a rewind, the person wants to see what the task does next, and its undone steps folded.
  useOnRewindHere(taskId, () => {
    setOpened([]);
    showLatest();
  });

  const more = { busy: load.isPending, autoLoad: (!following || endsInFolds) && !load.error };
  return (
    <div className="relative flex min-h-0 grow">
      <section
        ref={scroller}
        aria-label={`Transcript of ${name}`}
        tabIndex={0}
        className={clsx("relative grow scroll-pt-2 overflow-y-auto", following && "[overflow-anchor:none]")}
      >
        <div
          ref={content}
          data-detached={detached || undefined}
          className="mx-auto flex max-w-240 flex-col gap-2 px-5 py-3 @max-xl:px-3"
        >
          {!log &&
            (error ? (
              <Notice title="The transcript could not be loaded">{error.message}</Notice>
            ) : (
              <Skeleton label="Loading the transcript" />
            ))}
          {log && firstSeq(log) > 1 && (
            <More key={`before ${firstSeq(log)}`} label="Show earlier steps" onLoad={() => go("earlier")} {...more} />
          )}
          {log && <Rows log={log} undone={undone} leftOff={leftOff} opened={opened} onOpened={openFolds} />}
          {log && !detached && (
            <>
              {ending}
              <EarlierResults taskId={taskId} />
            </>
          )}
          {log && detached && (
            <More key={`after ${lastSeq(log)}`} label="Show later steps" onLoad={() => go("later")} {...more} />
          )}
        </div>
      </section>
      <ErrorNote
        error={load.error}
        className="absolute top-2 left-1/2 -translate-x-1/2 rounded-md bg-red-tint px-2 py-1"
      />
      {!following && (
        <Button className="absolute bottom-2 left-1/2 -translate-x-1/2" onClick={showLatest}>
          <ArrowDown />
          Latest
        </Button>
      )}
    </div>
  );
});

/** A button at the edge of the loaded steps, which loads more. With `autoLoad`, scrolling near it does so too. */
function More({
  label,
  busy,
  autoLoad,
  onLoad,
}: {
  label: string;
  busy: boolean;
  autoLoad: boolean;
  onLoad: () => void;
}) {
  const button = useRef<HTMLButtonElement>(null);
  const reached = useEffectEvent(onLoad);
  useEffect(() => {
    if (!button.current || busy || !autoLoad) return undefined;
    const observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && reached(), {
      root: button.current.closest("section"),
      rootMargin: "300px",
    });
    observer.observe(button.current);
    return () => observer.disconnect();
  }, [busy, autoLoad]);
  return (
    <Button ref={button} look="quiet" className="[overflow-anchor:none]" disabled={busy} onClick={onLoad}>
      {label}
    </Button>
  );
}
