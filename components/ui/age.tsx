import { useSyncExternalStore } from "react";
import { ago, dateAndTime, duration, exactDuration } from "./format";

const listeners = new Set<() => void>();
let ticker: ReturnType<typeof setInterval> | undefined;

function subscribe(listener: () => void): () => void {
  if (listeners.add(listener).size === 1) ticker = setInterval(() => listeners.forEach((each) => each()), 1000);
  return () => {
    if (listeners.delete(listener) && listeners.size === 0) clearInterval(ticker);
  };
}

/** Gives a value derived from the seconds since a time, and keeps it current. One timer serves the whole page. */
export function useElapsed<T extends string | number | null>(since: string, read: (seconds: number) => T): T {
  const snapshot = () => read((Date.now() - Date.parse(since)) / 1000);
  return useSyncExternalStore(subscribe, snapshot, snapshot);
}

/** A running clock, for what is still going on. */
export function Age({ since }: { since: string }) {
  return (
    <time dateTime={since} className="tabular-nums">
      {useElapsed(since, duration)}
    </time>
  );
}

/** When something happened, as in “14m ago”. */
export function Ago({ at }: { at: string }) {
  return (
    <time dateTime={at} title={dateAndTime(at)} className="whitespace-nowrap tabular-nums">
      {useElapsed(at, ago)}
    </time>
  );
}

/** The time that is left, as in “in 1m 20s”. */
export function Countdown({ until }: { until: string }) {
  return (
    <time dateTime={until} aria-live="off" className="whitespace-nowrap tabular-nums">
      {useElapsed(until, (seconds) => (seconds < 0 ? `in ${exactDuration(Math.ceil(-seconds))}` : "now"))}
    </time>
  );
}
