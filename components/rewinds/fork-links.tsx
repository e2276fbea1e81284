import { Columns2, GitFork } from "lucide-react";
import { defineCommand } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import type { ForkOf } from "@/components/data/rewinds";
import { useMissing, useTask } from "@/components/data/tasks";
import { openTask } from "@/components/navigation/open-task";
import type { TaskAddress } from "@/components/navigation/task-address";
import { TaskLink } from "@/components/navigation/task-link";
import { buttonClass } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import type { ForkedFrom } from "@/server/core/moments";
import { nameOf } from "@/server/core/views";

const OPEN_BESIDE = defineCommand({ group: "This task", label: "Open the fork beside its source" });

const LINK = "truncate font-medium text-accent hover:underline";

function BesideLink(address: TaskAddress) {
  return (
    <TaskLink {...address} className={buttonClass({ look: "quiet", size: "small" })}>
      <Columns2 /> Side by side
    </TaskLink>
  );
}

/** Says on a fork's page where it came from. */
export function ForkSource({ forkId, from }: { forkId: string; from: ForkedFrom }) {
  const source = useTask(from.taskId);
  const isMissing = useMissing(from.taskId);
  const both = { taskId: forkId, beside: from.taskId };
  useCommand(OPEN_BESIDE, () => openTask(both), source !== undefined);
  return (
    <p className="flex min-h-8 shrink-0 items-center gap-1.5 border-b bg-side pr-3 pl-5 text-meta whitespace-nowrap text-secondary @max-xl:pl-3">
      <GitFork className="text-muted" />
      Forked from
      {source ? (
        <>
          <TaskLink {...from} className={LINK}>
            step {from.step} of {plain(nameOf(source))}
          </TaskLink>
          <span className="grow" />
          <BesideLink {...both} />
        </>
      ) : (
        ` step ${from.step}${isMissing ? " of a task that has been deleted" : ""}`
      )}
    </p>
  );
}

/** The forks that began at a step. */
export function ForkLinks({ sourceId, forks }: { sourceId: string; forks: ForkOf[] }) {
  return forks.map(({ id, name, step }) => (
    <p key={id} className="flex items-center gap-1.5 pl-2 text-meta whitespace-nowrap text-muted">
      <GitFork /> Forked at step {step} as
      <TaskLink taskId={id} className={LINK}>
        {plain(name)}
      </TaskLink>
      <BesideLink taskId={id} beside={sourceId} />
    </p>
  ));
}
