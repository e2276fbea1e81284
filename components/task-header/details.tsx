import { Fragment } from "react";
import { useDriver } from "@/components/data/setup";
import { plain } from "@/components/ui/format";
import { amount } from "@/server/core/budget";
import { stepsInWords } from "@/server/core/moments";
import type { TaskSummary } from "@/server/core/shapes";
import { count, dollars, marked } from "@/server/core/text";
import { LimitName } from "@/server/core/vocabulary";
import { InstructionFiles } from "./instruction-files";
import { RunRules } from "./run-rules";

export function Details({ task }: { task: TaskSummary }) {
  const driver = useDriver(task.driver);
  const { inputTokens, outputTokens, costUsd, estimated } = task.usage;
  const limits = Object.entries(task.limits).map(([name, value]) => amount(LimitName.parse(name), value));
  const facts = {
    Id: task.id,
    Agent: task.agent,
    "Run by": driver?.runBy,
    Model: task.model,
    Workspace: task.workspace,
    Branch: task.branch,
    Priority: task.priority === 0 ? null : String(task.priority),
    Started: new Date(task.createdAt).toLocaleString(),
    State: task.activity.text,
    "Latest progress": task.progress,
    Steps: String(task.step),
    Undone: task.undone
      ? "All of it, by a rewind of a task above"
      : task.undoneSteps.length > 0
        ? stepsInWords(task.undoneSteps)
        : null,
    "Its own tokens": `${count(inputTokens, "in", "in")}, ${count(outputTokens, "out", "out")}`,
    "Its own cost":
      costUsd !== null
        ? marked(dollars(costUsd), estimated)
        : !task.external
          ? "Unknown. Give the model a price under “prices” in tiller.yaml."
          : "The agent has not reported it.",
    Estimates: estimated ? "Its tokens and cost include requests whose usage no provider reported." : null,
    Limits: limits.join(", "),
  };
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- the keyboard has to be able to scroll it
    <section aria-label="Details" tabIndex={0} className="grid grow content-start gap-5 overflow-y-auto p-5">
      <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-6 gap-y-2">
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <Fragment key={name}>
                <dt className="text-muted">{name}</dt>
                <dd className="wrap-anywhere">{plain(value)}</dd>
              </Fragment>
            ),
        )}
      </dl>
      <RunRules rootId={task.rootId} />
      {!task.external && <InstructionFiles task={task} />}
    </section>
  );
}
