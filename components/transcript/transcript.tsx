import { clsx } from "clsx";
import { ArrowDown } from "lucide-react";
import { memo, useEffect, useEffectEvent, useMemo, useRef, type ReactNode } from "react";
import { defineCommand } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { firstSeq, lastSeq } from "@/components/data/log";
import { useWho } from "@/components/data/me";
import { useReading, type Direction } from "@/components/data/reading";
import { useTimesOpened } from "@/components/navigation/open-task";
import { Button } from "@/components/ui/button";
import { ErrorNote, Notice, Skeleton } from "@/components/ui/notice";
import { entriesOf } from "@/server/core/entries";
import { EarlierResults } from "./earlier-results";
import { EntryView } from "./entry";
import { useSelectionIn } from "./selection";
import { useFollow } from "./use-follow";

const SCROLL_TRANSCRIPT = defineCommand({ group: "This task", label: "Scroll the transcript", keys: ["r"] });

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
  const { scroller, content, following, follow, keepingPlace } = useFollow();
  const selected = useSelectionIn(content);
  const { log, error, detached, load, letGo } = useReading(taskId, following && !selected);
  useCommand(SCROLL_TRANSCRIPT, () => scroller.current?.focus());
  const who = useWho();
  const entries = useMemo(() => (log ? entriesOf(log, who) : []), [log, who]);

  function go(direction: Direction): void {
    if (direction !== "later") follow(false);
    const around = (change: () => void) => {
      if (typeof direction === "string") return keepingPlace(change);
      follow(false);
      change();
      content.current?.querySelector(`[data-step="${direction.step}"]`)?.scrollIntoView();
    };
    load.mutate({ direction, around });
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

  const more = { busy: load.isPending, autoLoad: !following && !load.error };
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
          {entries.map((entry) => (
            <EntryView key={entry.key} taskId={taskId} entry={entry} />
          ))}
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
        <Button
          className="absolute bottom-2 left-1/2 -translate-x-1/2"
          onClick={() => {
            follow(true);
            letGo();
            load.reset();
            follow(true);
          }}
        >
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
