import { Fragment, type ReactNode } from "react";
import { useTask } from "@/components/data/tasks";
import { TaskLink } from "@/components/navigation/task-link";
import type { ChangedFile } from "@/server/core/changes";
import { nameOf } from "@/server/core/views";

const MOST_STEPS = 5;

const LINK = "font-medium text-accent underline decoration-accent/40 underline-offset-2 hover:decoration-accent";

const listFormat = new Intl.ListFormat("en-GB");

/** Joins things as in “a, b and c”. */
function Listed({ items }: { items: ReactNode[] }) {
  return listFormat.formatToParts(items.map((_, index) => String(index))).map(({ type, value }, position) => (
    // oxlint-disable-next-line react/no-array-index-key -- a part is its position
    <Fragment key={position}>{type === "element" ? items[Number(value)] : value}</Fragment>
  ));
}

function Steps({ taskId, steps }: { taskId: string; steps: number[] }) {
  const links = steps.slice(-MOST_STEPS).map((step) => (
    <TaskLink key={step} taskId={taskId} step={step} aria-label={`Step ${step}`} className={LINK}>
      {step}
    </TaskLink>
  ));
  if (steps.length > MOST_STEPS)
    return (
      <>
        in {steps.length} steps, lately <Listed items={links} />
      </>
    );
  return (
    <>
      in {steps.length === 1 ? "step" : "steps"} <Listed items={links} />
    </>
  );
}

function Subagent({ id }: { id: string }) {
  const task = useTask(id);
  return (
    <TaskLink taskId={id} tab="changes" className={LINK}>
      {task ? nameOf(task) : "a subagent"}
    </TaskLink>
  );
}

const VERBS = { added: "Added", modified: "Changed", deleted: "Deleted", renamed: "Renamed" };

/** Says which steps and which subagents changed a file, with a link to each. */
export function FileOrigin({ taskId, file }: { taskId: string; file: ChangedFile }) {
  const { steps, commandSteps, subagents } = file;
  const toolSteps = steps.filter((step) => !commandSteps.includes(step));
  const causes = [
    toolSteps.length > 0 && <Steps key="tools" taskId={taskId} steps={toolSteps} />,
    commandSteps.length > 0 && (
      <Fragment key="commands">
        by {commandSteps.length === 1 ? "a command" : "commands"} <Steps taskId={taskId} steps={commandSteps} />
      </Fragment>
    ),
    ...subagents.map((id) => (
      <Fragment key={id}>
        by <Subagent id={id} />
      </Fragment>
    )),
  ].filter(Boolean);
  // A file is added, deleted or renamed only once, however many steps touch it.
  const hasOneCause = steps.length + subagents.length <= 1;
  const verb = hasOneCause || file.status === "modified" ? VERBS[file.status] : `${VERBS[file.status]}. Changed`;
  return (
    <>
      {verb} {causes.length > 0 ? <Listed items={causes} /> : "outside its steps"}
    </>
  );
}
