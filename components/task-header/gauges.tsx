import { useSubtree } from "@/components/data/tasks";
import { compact, spend } from "@/components/ui/format";
import { Meter } from "@/components/ui/meter";
import type { TaskSummary } from "@/server/core/shapes";
import { dollars, marked } from "@/server/core/text";

const Strong = ({ children }: { children: string }) => <span className="font-medium text-secondary">{children}</span>;

/** How full the context is, and what the subtree has spent. */
export function Gauges({ task }: { task: TaskSummary }) {
  const { costUsd = null, tokens = 0, estimated = false } = useSubtree(task.id) ?? {};
  const { maxCostUsd, maxTokens } = task.limits;
  return (
    <div className="flex items-center gap-4 overflow-hidden text-meta whitespace-nowrap text-muted tabular-nums @max-md:hidden">
      {task.contextTokens > 0 && task.contextWindow && (
        <span className="@max-2xl:hidden">
          <Meter label="Context" value={task.contextTokens} max={task.contextWindow}>
            <Strong>{compact(task.contextTokens)}</Strong> of {compact(task.contextWindow)}
          </Meter>
        </span>
      )}
      {maxCostUsd ? (
        <Meter label="Budget" value={costUsd ?? 0} max={maxCostUsd}>
          <Strong>{marked(dollars(costUsd ?? 0), estimated)}</Strong> of {dollars(maxCostUsd)}
        </Meter>
      ) : maxTokens ? (
        <Meter label="Tokens" value={tokens} max={maxTokens}>
          <Strong>{marked(compact(tokens), estimated)}</Strong> of {compact(maxTokens)}
        </Meter>
      ) : (
        <span>
          Spent <Strong>{spend({ costUsd, tokens, estimated })}</Strong>
        </span>
      )}
    </div>
  );
}
