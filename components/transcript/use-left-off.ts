import { useEffect, useEffectEvent, useRef, useState, type RefObject } from "react";
import { isLive } from "@/components/data/board";
import { useMarkRead, useStepRead } from "@/components/data/read-marks";
import { useBoard, useConnection } from "@/components/data/tasks";
import { useWhenLogIsCurrent } from "@/components/data/transcript";
import { usePageIsVisible } from "@/components/data/visibility";
import type { StepSpan } from "@/server/core/moments";

/** How far someone has read is stored at most this often, and when they leave. */
const SAVE_MS = 5000;

type Options = {
  scroller: RefObject<HTMLElement | null>;
  /** Whether the end of the transcript is on screen. */
  isFollowing: () => boolean;
  undone: StepSpan[];
  /** Takes the reader to the first step that they have missed, and then calls `onArrival`. */
  goTo: (step: number, onArrival: () => void) => void;
};

/** The last step whose heading has come on screen. 0 if the scroller is hidden. */
function lastStepOn(scroller: HTMLElement | null): number {
  if (!scroller) return 0;
  const { bottom } = scroller.getBoundingClientRect();
  const headings = [...scroller.querySelectorAll<HTMLElement>("[data-step]")];
  return Number(headings.findLast((heading) => heading.getBoundingClientRect().top < bottom)?.dataset.step ?? 0);
}

/**
 * Keeps track of how far this person has read a transcript, and gives the step that they had got to before this visit.
 * That is null if they have missed nothing, or had never opened it. A visit lasts while the transcript is on screen and
 * the page is connected.
 */
export function useLeftOff(taskId: string, { scroller, isFollowing, undone, goTo }: Options): number | null {
  // The step that a live task is in cannot have been seen to its end.
  const firstOpenStep =
    useBoard(({ tasks }) => {
      const task = tasks.get(taskId);
      return task && task.step + Number(!isLive(task));
    }) ?? 0;
  const isConnected = useConnection() === "live";
  const isOnScreen = usePageIsVisible() && isConnected;
  const stepRead = useStepRead(taskId);
  const markRead = useMarkRead();
  const [leftOff, setLeftOff] = useState<number | null>(null);
  /** `reached` is the furthest step so far. It is null until the reader is in their place, since the end shows first. */
  const visit = useRef<{ reached: number | null }>(null);

  useWhenLogIsCurrent(taskId, isOnScreen, () => {
    if (visit.current) return;
    const read = stepRead();
    const step = undone.reduce((next, { from, to }) => (from <= next && next <= to ? to + 1 : next), read);
    const hasMissed = read > 0 && step < firstOpenStep;
    const begun = (visit.current = { reached: hasMissed ? null : read });
    setLeftOff(hasMissed ? step : null);
    if (hasMissed) goTo(step, () => (begun.reached = read));
  });
  const look = useEffectEvent(() => {
    const now = visit.current;
    if (!now || now.reached === null) return;
    now.reached = Math.max(now.reached, isFollowing() ? firstOpenStep : lastStepOn(scroller.current));
  });
  const save = useEffectEvent(() => {
    look();
    const step = visit.current?.reached ?? 0;
    if (step > stepRead()) markRead({ marks: [{ taskId, step, endedAt: null }] });
  });

  useEffect(() => {
    if (!isOnScreen) return undefined;
    const listening = new AbortController();
    const timer = setInterval(save, SAVE_MS);
    scroller.current?.addEventListener("scroll", look, { signal: listening.signal, passive: true });
    addEventListener("pagehide", save, { signal: listening.signal });
    return () => {
      listening.abort();
      clearInterval(timer);
      save();
      visit.current = null;
    };
  }, [isOnScreen, scroller]);

  return leftOff;
}
