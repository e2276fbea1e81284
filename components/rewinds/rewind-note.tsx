import { History, Redo2, Undo2 } from "lucide-react";
import { useState } from "react";
import { newRequestId } from "@/components/data/http";
import { useWho } from "@/components/data/me";
import { useCanGoBack, useQuickUndo, useSaidIn } from "@/components/data/rewinds";
import { useBoard } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { clockTime, plain } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import type { Log, RewindEntry } from "@/server/core/entries";
import { stepsInWords } from "@/server/core/moments";
import { rewindInWords } from "@/server/core/rewind-entries";
import { SaidText } from "./said";

/** A rewind in a transcript, with what it kept and dropped. The latest one can be taken back. */
export function RewindNote({ log, entry }: { log: Log; entry: RewindEntry }) {
  const who = useWho();
  const { kept, dropped } = useSaidIn(entry, log);
  const { at } = entry.event;
  const isLatest = useBoard(({ tasks }) => tasks.get(log.taskId)?.lastRewind?.at === at);
  const canGoBack = useCanGoBack(log.taskId);
  return (
    <div className="flex flex-col gap-1.5 rounded-md border bg-card px-2 py-1.5 text-meta">
      <p className="flex gap-2">
        <History className="mt-px text-muted" />
        <span className="mr-auto font-medium wrap-anywhere">{plain(rewindInWords(entry, who))}</span>
        <time dateTime={at} className="text-muted tabular-nums">
          {clockTime(at)}
        </time>
      </p>
      {[...kept, ...dropped].map((said) => (
        <p key={said.id} className="flex gap-2 pl-5.5">
          <span className="w-[4.4em] shrink-0 text-secondary">{kept.includes(said) ? "Kept" : "Dropped"}</span>
          <SaidText said={said} isDropped={dropped.includes(said)} />
        </p>
      ))}
      {isLatest && canGoBack && <Undo taskId={log.taskId} entry={entry} />}
    </div>
  );
}

function Undo({ taskId, entry }: { taskId: string; entry: RewindEntry }) {
  const rewind = useQuickUndo(taskId, entry.request.order.id);
  const [id] = useState(newRequestId);
  const latestStep = useBoard(({ tasks }) => tasks.get(taskId)?.step) ?? 0;
  const redoes = entry.action === "undo";
  return (
    <div className="flex flex-wrap items-center gap-x-2 gap-y-1 pl-5.5">
      <Button
        size="small"
        busy={rewind.isPending}
        // The second click of a double click may land on the button that takes the place of this one.
        onClick={({ detail }) => detail < 2 && rewind.mutate(id)}
      >
        {redoes ? <Redo2 /> : <Undo2 />} {redoes ? "Redo" : "Undo"} the rewind
      </Button>
      {latestStep > entry.afterStep && (
        <p className="text-muted">
          That undoes {stepsInWords([{ from: entry.afterStep + 1, to: latestStep }])}, which one click brings back.
        </p>
      )}
      <ErrorNote error={rewind.error} className="w-full" />
    </div>
  );
}
