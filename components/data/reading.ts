import { useMutation } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { flushSync } from "react-dom";
import type { Log } from "@/server/core/entries";
import { beginsStep } from "@/server/core/live";
import { request } from "./http";
import { firstSeq, joined, lastSeq, logOf } from "./log";
import { useLog } from "./transcript";

export type Direction = "earlier" | "later" | { step: number };

/**
 * The part of a log that is on screen. The cache keeps only the latest steps, so when someone scrolls up, what they
 * read is kept here. It is joined to the latest steps if the two meet, and is `detached` from them if not.
 */
export function useReading(taskId: string, following: boolean) {
  const { log: live, error } = useLog(taskId);
  const [kept, setKept] = useState<Log | null>(null);
  const whole = useMemo(() => (kept && live ? joined(kept, live) : live), [kept, live]);
  const log = whole ?? kept ?? undefined;
  const detached = kept !== null && !whole;

  if (whole && following && kept) setKept(null);
  if (whole && !following && (!kept || lastSeq(whole) > lastSeq(kept))) setKept(whole);

  const load = useMutation({
    /** `around` wraps the change to the page, so that it can keep the reader's place. */
    async mutationFn({ direction, around }: { direction: Direction; around: (change: () => void) => void }) {
      if (!log) return;
      const jump = typeof direction === "object";
      if (jump && log.events.some((event) => beginsStep(event) && event.step === direction.step))
        return around(() => {});
      const query = jump ? direction : direction === "earlier" ? { before: firstSeq(log) } : { from: lastSeq(log) + 1 };
      const part = logOf(taskId, await request("GET /tasks/:id/transcript", { params: { id: taskId }, query }));
      const add = (before: Log | null) =>
        (direction === "earlier" ? joined(part, before ?? log) : joined(before ?? log, part)) ?? before;
      around(() => flushSync(() => setKept(jump ? part : add)));
    },
  });
  return { log, error, detached, load, letGo: () => flushSync(() => setKept(null)) };
}
