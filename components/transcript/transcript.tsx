import { ArrowDown } from "lucide-react";
import { useEffect, useEffectEvent, useMemo } from "react";
import { firstSeq, lastSeq } from "@/components/data/log";
import { useLog } from "@/components/data/transcript";
import { Button } from "@/components/ui/button";
import { ErrorNote, Notice, Skeleton } from "@/components/ui/notice";
import { entriesOf } from "./entries";
import { EntryView } from "./entry";
import { useFollow } from "./use-follow";

export function Transcript({ taskId }: { taskId: string }) {
  const { log, error, earlier, trim } = useLog(taskId);
  const entries = useMemo(() => (log ? entriesOf(log) : []), [log]);
  const { scroller, content, following, jumpToEnd } = useFollow();

  const seq = log && lastSeq(log);
  const trimUnread = useEffectEvent(() => following && getSelection()?.isCollapsed !== false && trim());
  useEffect(() => void (seq && trimUnread()), [seq]);

  return (
    <div className="relative flex min-h-0 grow">
      <section ref={scroller} aria-label="Transcript" tabIndex={0} className="relative grow overflow-y-auto">
        <div ref={content} className="mx-auto flex max-w-240 flex-col gap-2 px-5 py-3 max-md:px-3">
          {!log &&
            (error ? (
              <Notice title="The transcript could not be loaded">{error.message}</Notice>
            ) : (
              <Skeleton label="Loading the transcript" />
            ))}
          {log && firstSeq(log) > 1 && (
            <Button
              look="quiet"
              className="[overflow-anchor:none]"
              disabled={earlier.isPending}
              onClick={() => earlier.mutate(log)}
            >
              Show earlier steps
            </Button>
          )}
          <ErrorNote error={earlier.error} />
          {entries.map((entry) => (
            <EntryView key={entry.key} taskId={taskId} entry={entry} />
          ))}
        </div>
      </section>
      {!following && (
        <Button className="absolute bottom-2 left-1/2 -translate-x-1/2" onClick={jumpToEnd}>
          <ArrowDown />
          Latest
        </Button>
      )}
    </div>
  );
}
