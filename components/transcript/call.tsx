import { clsx } from "clsx";
import { ArrowRight, ChevronRight, CornerDownRight, Flag } from "lucide-react";
import Link from "next/link";
import { useState } from "react";
import { AttachmentList } from "@/components/attachments/attachment-list";
import { midSentence, useCan, useWho } from "@/components/data/me";
import { useSubtree, useTask } from "@/components/data/tasks";
import { useLiveOutput } from "@/components/data/transcript";
import { Markdown } from "@/components/markdown/markdown";
import { TaskLink } from "@/components/navigation/task-link";
import { Age } from "@/components/ui/age";
import { Code, Diff } from "@/components/ui/code";
import { plain, spend, timeTaken } from "@/components/ui/format";
import { ProposalDetail } from "@/components/ui/proposal";
import { statusColour, StatusIcon } from "@/components/ui/status-icon";
import type { CallEntry } from "@/server/core/entries";
import { parseInput } from "@/server/core/reply";
import type { Question } from "@/server/core/shapes";
import { headline } from "@/server/core/text";
import { secondsBetween } from "@/server/core/time";
import { nameOf } from "@/server/core/views";
import { argumentsOf, gistOf, labelsOf, sizeOf } from "./call-summary";
import { changeIn, Output } from "./output";

const ENDINGS = { error: "Error", denied: "Denied", stopped: "Stopped", unknown: "Outcome unknown" };

export function CallView({ taskId, entry }: { taskId: string; entry: CallEntry }) {
  const [open, setOpen] = useState(false);
  const { part, result, question, children } = entry;
  const input = parseInput(part.input);
  const printing = useLiveOutput(taskId, result ? 0 : entry.step, entry.index);
  if (children) return children.split(" ").map((id) => <ChildRow key={id} id={id} />);
  if (question?.kind === "question") return <Exchange question={question} />;
  if (part.tool === "report_progress" && typeof input?.message === "string" && (result?.outcome ?? "ok") === "ok") {
    return (
      <p className="flex gap-2 px-2 text-meta wrap-anywhere text-secondary">
        <Flag className="mt-px text-muted" />
        <span className="sr-only">Progress:</span>
        {plain(input.message)}
      </p>
    );
  }

  // The plan itself follows as an entry of its own.
  if (part.tool === "update_plan" && (result?.outcome ?? "ok") === "ok") return null;

  const gist = gistOf(entry);
  const change = open ? (entry.diff ?? changeIn(part.tool, input ?? {})) : null;
  const gistIsAll =
    input !== null && Object.keys(input).length === 1 && gist.length > 0 && gist.length < 50 && result !== undefined;
  return (
    <div className="overflow-hidden rounded-md border bg-card">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex h-control w-full items-center gap-2 px-2 hover:bg-chip"
      >
        <ChevronRight className={clsx("size-3! text-muted", open && "rotate-90")} />
        <code className="max-w-1/2 shrink-0 truncate text-code font-medium">{part.tool}</code>
        <code className="mr-auto truncate text-code text-muted">{plain(headline(gist, 200))}</code>
        {labelsOf(entry).map((label) => (
          <span
            key={label}
            className="max-w-1/3 shrink-0 truncate rounded-sm border border-edge px-1 text-badge font-medium text-secondary"
          >
            {label}
          </span>
        ))}
        <CallState entry={entry} />
      </button>
      {printing && <Code className="border-t">{plain(printing).trimEnd().split("\n").slice(-12).join("\n")}</Code>}
      <AttachmentList attachments={result?.attachments} className="border-t bg-side p-2" />
      {open && (
        <div className="divide-y border-t">
          {question?.proposal ? (
            <ProposalDetail proposal={question.proposal} />
          ) : change ? (
            <Diff>{plain(change)}</Diff>
          ) : (
            !gistIsAll && <Code className="text-muted">{argumentsOf(part)}</Code>
          )}
          {question?.proposal?.reason && (
            <p className="px-3 py-2 text-meta wrap-anywhere text-secondary">
              Its reason: {plain(question.proposal.reason)}
            </p>
          )}
          {result && (
            <Output
              taskId={taskId}
              result={result}
              path={part.tool === "read_file" && !result.attachments?.length ? String(input?.path) : undefined}
            />
          )}
        </div>
      )}
    </div>
  );
}

function CallState({ entry }: { entry: CallEntry }) {
  const { result, question, since, waiting } = entry;
  const who = useWho();
  const by = question?.answeredBy;
  const look = "flex shrink-0 items-center gap-1.5 text-meta";
  if (!result) {
    const kind = question?.status === "open" ? "needs_you" : waiting ? "waiting" : "working";
    return (
      <span className={clsx(look, statusColour(kind))}>
        <StatusIcon kind={kind} />
        <span>
          {{ needs_you: "Needs approval", waiting: "Waiting", working: "Running" }[kind]}, <Age since={since} />
        </span>
      </span>
    );
  }
  if (result.outcome !== "ok")
    return (
      <span className={clsx(look, result.outcome === "error" ? "text-red" : "text-secondary")}>
        {result.outcome === "denied" && by ? `Denied by ${midSentence(who(by))}` : ENDINGS[result.outcome]}
      </span>
    );
  const seconds = secondsBetween(since, result.at);
  const facts = [by && `${who(by)} allowed it`, sizeOf(entry), seconds < 0.05 ? null : timeTaken(seconds)];
  return (
    <span className={clsx(look, "text-muted tabular-nums")}>
      <span className={clsx("empty:hidden", labelsOf(entry).length > 0 && "@max-xl:sr-only")}>
        {facts.filter(Boolean).join(" · ")}
      </span>
      <StatusIcon kind="completed" />
    </span>
  );
}

export function ChildRow({ id }: { id: string }) {
  const task = useTask(id);
  const subtree = useSubtree(id);
  if (!task || !subtree) return <div className="h-9 rounded-md border bg-card" />;
  return (
    <TaskLink
      taskId={id}
      className="flex h-9 items-center gap-2 rounded-md border bg-card px-2 hover:bg-chip max-md:h-11"
    >
      <CornerDownRight className="text-muted" />
      <span className="max-w-1/2 shrink-0 truncate font-medium">{plain(nameOf(task))}</span>
      <span className="min-w-0 flex-1 truncate text-muted">{plain(task.title)}</span>
      <StatusIcon kind={task.activity.kind} />
      <span className={clsx("max-w-2/5 truncate text-meta", statusColour(task.activity.kind))}>
        {plain(task.activity.text)}
      </span>
      <span className="shrink-0 text-meta text-muted tabular-nums max-md:hidden">{spend(subtree)}</span>
      <ArrowRight className="text-muted" />
    </TaskLink>
  );
}

function Exchange({ question }: { question: Question }) {
  const { status, to, text, answer, answeredBy } = question;
  const who = useWho();
  const needsYou = status === "open" && to === "people";
  const canAnswer = useCan("operator") && needsYou;
  const heading = {
    open: canAnswer ? "Asks you." : needsYou ? "Asks the team" : "Asks its parent",
    answered: "Asked",
    expired: "Asked, and nobody answered in time",
    cancelled: "Asked, and ended before an answer",
  };
  return (
    <div className="rounded-lg border bg-card px-3 py-2 wrap-anywhere">
      <p
        className={clsx(
          "mb-0.5 flex items-center gap-1.5 text-meta font-medium",
          needsYou ? "text-amber" : "text-muted",
        )}
      >
        {status === "open" && <StatusIcon kind={needsYou ? "needs_you" : "waiting"} />}
        {heading[status]}
        {canAnswer && (
          <Link href="/inbox" className="underline wide:hidden">
            Answer it
          </Link>
        )}
        {canAnswer && <span className="max-wide:hidden">Answer under “Needs you”</span>}
      </p>
      <Markdown text={text} />
      {answeredBy && (
        <p className="mt-2 border-t pt-2 text-body whitespace-pre-wrap">
          <span className="block text-meta font-medium text-accent">{who(answeredBy)} answered</span>
          {plain(answer?.text ?? "")}
        </p>
      )}
    </div>
  );
}
