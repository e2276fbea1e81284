import { clsx } from "clsx";
import { ChevronRight } from "lucide-react";
import { useRef, useState } from "react";
import { useCan } from "@/components/data/me";
import { useStopProcess } from "@/components/data/processes";
import { Button } from "@/components/ui/button";
import { clockTime, withInvisiblesShown } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import type { RunningProcess } from "@/server/core/processes";
import { ProcessOutput } from "./process-output";

/** A task's running background processes. One that has ended leaves the list, and is a note in the transcript. */
export function ProcessList({ taskId, processes }: { taskId: string; processes: RunningProcess[] }) {
  const [openId, setOpenId] = useState<number | null>(null);
  if (processes.length === 0) return null;
  return (
    <ul aria-label="Background processes" className="max-h-[45cqh] shrink-0 overflow-y-auto border-b text-meta">
      {processes.map((process) => (
        <Row
          key={process.id}
          taskId={taskId}
          process={process}
          isOpen={process.id === openId}
          onToggle={() => setOpenId(process.id === openId ? null : process.id)}
        />
      ))}
    </ul>
  );
}

type RowProps = { taskId: string; process: RunningProcess; isOpen: boolean; onToggle: () => void };

function Row({ taskId, process: { id, command, sandboxed, startedAt }, isOpen, onToggle }: RowProps) {
  const stop = useStopProcess(taskId, id);
  const operates = useCan("operator");
  const row = useRef<HTMLLIElement>(null);
  function onStop(): void {
    // The row is about to go, and the focus would go with it.
    row.current?.closest<HTMLElement>("[data-pane]")?.focus();
    stop.mutate();
  }
  return (
    <li ref={row} className="not-first:border-t">
      <div className="flex items-center gap-1 pr-3">
        <button
          type="button"
          aria-expanded={isOpen}
          onClick={onToggle}
          className="flex min-h-9 min-w-0 grow items-center gap-2 pr-2 pl-5 text-left -outline-offset-2 max-md:min-h-11 @max-xl:pl-3"
        >
          <ChevronRight className={clsx("size-3! shrink-0 text-muted", isOpen && "rotate-90")} />
          <span className="shrink-0 font-medium text-secondary">Process {id}</span>{" "}
          <bdi className="truncate font-mono text-code">{withInvisiblesShown(command)}</bdi>{" "}
          {!sandboxed && <span className="shrink-0 font-medium text-amber">Unsandboxed</span>}{" "}
          <span className="ml-auto shrink-0 text-muted @max-xl:hidden">Running since {clockTime(startedAt)}</span>
        </button>
        {operates && (
          <Button size="small" aria-label={`Stop process ${id}`} busy={stop.isPending} onClick={onStop}>
            Stop
          </Button>
        )}
      </div>
      <ErrorNote error={stop.error} className="px-5 pb-2 @max-xl:px-3" />
      {isOpen && <ProcessOutput taskId={taskId} id={id} />}
    </li>
  );
}
