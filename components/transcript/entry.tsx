import { clsx } from "clsx";
import { Check, ChevronRight, CircleX, Info } from "lucide-react";
import { memo } from "react";
import { useTask } from "@/components/data/tasks";
import { Code } from "@/components/ui/code";
import { clockTime, plain } from "@/components/ui/format";
import type { Entry, RewindEntry } from "@/server/core/entries";
import type { EventOf } from "@/server/core/events";
import { nameOf } from "@/server/core/views";
import { CallView, ChildRow } from "./call";
import { Bubble, MessageView } from "./message";
import { PlanView } from "./plan";
import { ReplyView } from "./reply";
import { StepHeading } from "./step-heading";

type Props = { taskId: string; entry: Exclude<Entry, RewindEntry>; canGoBack: boolean };

/** Compares two entries field by field. Each event rebuilds every entry, but unchanged fields keep their identity. */
function same(before: Props, after: Props): boolean {
  const known: Record<string, unknown> = before.entry;
  return (
    before.canGoBack === after.canGoBack && Object.entries(after.entry).every(([name, value]) => known[name] === value)
  );
}

export const EntryView = memo(function EntryView({ taskId, entry, canGoBack }: Props) {
  switch (entry.kind) {
    case "prompt":
      return (
        <Bubble
          author={entry.event.by}
          at={entry.event.at}
          text={entry.event.prompt}
          attachments={entry.event.attachments}
          tinted={false}
          aside={<span className="text-muted">Prompt</span>}
        />
      );
    case "input":
      return (
        <Bubble
          author={{ kind: "agent", name: "From outside Tiller" }}
          at={entry.event.at}
          text={entry.event.text}
          tinted={false}
          aside={null}
        />
      );
    case "plan":
      return <PlanView entries={entry.event.entries} />;
    case "child":
      return <ChildRow id={entry.id} />;
    case "step":
      return <StepHeading taskId={taskId} entry={entry} canGoBack={canGoBack} />;
    case "message":
      return <MessageView message={entry.message} />;
    case "notice":
      return entry.event.type === "history.compacted" ? (
        <Folded title="Its context filled up, and was replaced by this summary" text={entry.event.summary} />
      ) : (
        <ChildNotice event={entry.event} />
      );
    case "reply":
      return <ReplyView taskId={taskId} entry={entry} />;
    case "call":
      return <CallView taskId={taskId} entry={entry} />;
    case "note": {
      if (entry.output) return <Folded title={plain(entry.text)} text={entry.output} open={entry.showsOutput} />;
      const Icon = { plain: Info, done: Check, failure: CircleX }[entry.tone];
      return (
        <p
          className={clsx(
            "flex gap-2 rounded-md px-2",
            entry.tone === "failure" ? "bg-red-tint py-2 text-red" : "text-meta text-muted",
          )}
        >
          <Icon className={entry.tone === "failure" ? "mt-0.75" : "mt-px"} />
          <span className="mr-auto wrap-anywhere">{plain(entry.text)}</span>
          <time dateTime={entry.at} className="text-meta tabular-nums">
            {clockTime(entry.at)}
          </time>
        </p>
      );
    }
  }
}, same);

function ChildNotice({ event }: { event: EventOf<"child.asked" | "child.finished"> }) {
  const child = useTask(event.childId);
  const what = event.type === "child.asked" ? "a question from" : "the outcome of";
  return <Folded title={`Was told ${what} ${child ? nameOf(child) : "a subagent"}`} text={event.notice} />;
}

function Folded({ title, text, open }: { title: string; text: string; open?: boolean }) {
  return (
    <details open={open} className="group overflow-hidden rounded-md border">
      <summary className="flex min-h-control items-center gap-2 px-2 py-1 text-meta wrap-anywhere text-secondary hover:bg-chip">
        <ChevronRight className="size-3! text-muted group-open:rotate-90" />
        {title}
      </summary>
      <Code className="border-t">{plain(text)}</Code>
    </details>
  );
}
