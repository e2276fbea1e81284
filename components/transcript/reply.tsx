import { ChevronRight, FileText } from "lucide-react";
import { useDeferredValue, useRef } from "react";
import { useDraft } from "@/components/data/transcript";
import { Markdown } from "@/components/markdown/markdown";
import { plain } from "@/components/ui/format";
import type { ReplyEntry } from "@/server/core/entries";
import { useFrozenWhileSelected } from "./selection";

/** One component shows the draft and then the stored reply, so that a selection in it survives the change. */
export function ReplyView({ taskId, entry }: { taskId: string; entry: ReplyEntry }) {
  const draft = useDraft(taskId, entry.streaming ? entry.step : 0, entry.attempt);
  const element = useRef<HTMLDivElement>(null);
  const { text, reasoning } = useDeferredValue(useFrozenWhileSelected(element, draft ?? entry, entry.streaming));
  const thinking = entry.streaming && !text;
  return (
    <div ref={element} className="flex flex-col gap-2 empty:hidden">
      {reasoning.trim() && (
        <details className="group text-meta text-muted">
          <summary className="flex items-center gap-1.5 hover:text-primary">
            <ChevronRight className="size-3! group-open:rotate-90" />
            <span className="font-medium">{thinking ? "Thinking" : "Reasoning"}</span>
            <span className="truncate group-open:hidden">
              {plain(thinking ? reasoning.slice(-90) : reasoning.slice(0, 200))}
            </span>
          </summary>
          <p className="mt-1.5 ml-1.5 border-l pl-3 text-ui wrap-anywhere whitespace-pre-wrap text-secondary">
            {plain(reasoning.trim())}
          </p>
        </details>
      )}
      {entry.earlierResult && (
        <p className="flex items-center gap-1.5 text-meta font-medium text-accent">
          <FileText /> Earlier result
        </p>
      )}
      {text.trim() && <Markdown text={text} streaming={entry.streaming} />}
    </div>
  );
}
