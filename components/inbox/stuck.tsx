import { clsx } from "clsx";
import { useControl } from "@/components/data/controls";
import { askToRewind } from "@/components/data/rewinds";
import { Button } from "@/components/ui/button";
import { Code } from "@/components/ui/code";
import { plain, withInvisiblesShown } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import type { Repetition } from "@/server/core/questions";
import { parseInput } from "@/server/core/reply";
import type { TaskSummary } from "@/server/core/shapes";
import { CancelButton, type AnswerProps } from "./answers";

/** A shell command as it would be typed. Any other call is its tool and its arguments. */
function callText({ tool, input }: Repetition["calls"][number]): string {
  const command = parseInput(input)?.command;
  if (typeof command === "string" && /^(shell|bash|execute)$/i.test(tool)) return command;
  return input === "{}" ? tool : `${tool} ${input}`;
}

/** One round of what a stuck task keeps doing, with the results. */
export function RepeatedCalls({ repetition: { calls, held } }: { repetition: Repetition }) {
  return (
    <>
      <Code className="flex max-h-44! flex-col gap-2 rounded-md border px-2! py-1.5!">
        {calls.map((call, index) => (
          // oxlint-disable-next-line react/no-array-index-key -- a round may have the same call twice
          <span key={index}>
            <span className="block">{withInvisiblesShown(callText(call))}</span>
            <span className={clsx("block", call.outcome === "ok" ? "text-muted" : "text-red")}>
              {plain(call.output).trim() || "(no output)"}
            </span>
          </span>
        ))}
      </Code>
      {!held && <p className="text-meta text-muted">Tiller cannot hold this agent, so it goes on meanwhile.</p>}
    </>
  );
}

type Props = AnswerProps & { task: TaskSummary; repetition: Repetition };

export function StuckAnswers({ task, repetition, onAnswer }: Props) {
  const control = useControl([task.id]);
  return (
    <>
      <div className="flex gap-1.5 *:flex-1">
        <Button look="tinted" onClick={() => onAnswer({ decision: "allow" })}>
          Carry on
        </Button>
        {!task.external && <Button onClick={() => askToRewind(task.id, repetition.fromStep)}>Rewind…</Button>}
        {task.can.steer && (
          <Button busy={control.isPending} onClick={() => control.mutate({ verb: "wrap-up" })}>
            Wrap up
          </Button>
        )}
        {task.external && task.can.stop !== false && <CancelButton taskId={task.id} />}
      </div>
      <ErrorNote error={control.error} />
    </>
  );
}
