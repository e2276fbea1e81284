import { ChevronRight } from "lucide-react";
import { useEarlierResults } from "@/components/data/tasks";
import { Markdown } from "@/components/markdown/markdown";
import { ErrorNote } from "@/components/ui/notice";
import { count } from "@/server/core/text";

/** Repeats a task's earlier results at the end of its transcript, so that its last reply is not taken for the only one. */
export function EarlierResults({ taskId }: { taskId: string }) {
  const { data: results, error, failureReason } = useEarlierResults(taskId);
  if (!results?.length) return <ErrorNote error={error ?? failureReason} />;
  return (
    <details open aria-label="Earlier results" className="group overflow-hidden rounded-lg border bg-card">
      <summary className="flex min-h-control items-center gap-2 bg-side px-2 py-1 text-meta hover:bg-chip">
        <ChevronRight className="size-3! text-muted group-open:rotate-90" />
        <span className="text-muted">
          <span className="mr-1 font-semibold text-primary">{count(results.length, "earlier result")}</span> What it
          reported before a message led to its last reply
        </span>
      </summary>
      <section tabIndex={0} className="max-h-[45cqh] divide-y overflow-y-auto border-t px-3 *:py-2">
        {results.map((text, index) => (
          // oxlint-disable-next-line react/no-array-index-key -- a result is its position
          <Markdown key={index} text={text} />
        ))}
      </section>
    </details>
  );
}
