import { useSyncExternalStore } from "react";
import { duration } from "./format";

const listeners = new Set<() => void>();
let ticker: ReturnType<typeof setInterval> | undefined;

function subscribe(listener: () => void): () => void {
  if (listeners.add(listener).size === 1) ticker = setInterval(() => listeners.forEach((each) => each()), 1000);
  return () => {
    if (listeners.delete(listener) && listeners.size === 0) clearInterval(ticker);
  };
}

/** Follows something that depends on the seconds since a time. One timer serves the whole page. */
export function useElapsed<T extends string | number | null>(since: string, read: (seconds: number) => T): T {
  const snapshot = () => read((Date.now() - Date.parse(since)) / 1000);
  return useSyncExternalStore(subscribe, snapshot, snapshot);
}

export function Age({ since }: { since: string }) {
  return (
    <time dateTime={since} className="tabular-nums">
      {useElapsed(since, duration)}
    </time>
  );
}
