import { useState } from "react";
import { useOutput } from "@/components/data/transcript";
import { Highlighted } from "@/components/markdown/highlighted";
import { Button } from "@/components/ui/button";
import { Code } from "@/components/ui/code";
import { plain } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import type { EventOf } from "@/server/core/events";

/** The change that a call asked for, as a diff. It is for calls allowed by a rule; an approved call has a stored diff. */
export function changeIn(
  tool: string,
  { path, content, old_string: before = "", new_string: after = content }: Record<string, unknown>,
): string | null {
  if (
    !["write_file", "edit_file"].includes(tool) ||
    typeof path !== "string" ||
    typeof before !== "string" ||
    typeof after !== "string"
  )
    return null;
  const marked = (mark: string, text: string) =>
    text
      ? text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => mark + line)
      : [];
  return [`--- ${path}`, `+++ ${path}`, ...marked("-", before), ...marked("+", after)].join("\n");
}

/** A tool's result. If `path` is given, the result is numbered lines of that file. */
export function Output({ taskId, result, path }: { taskId: string; result: EventOf<"call.finished">; path?: string }) {
  const [wanted, setWanted] = useState(false);
  const whole = useOutput(taskId, result.seq, wanted);
  const text = plain(whole.data ?? result.output) || "No output";
  return (
    <div className="bg-side">
      {path && result.outcome === "ok" ? (
        <Code className="flex gap-4 whitespace-pre!">
          <span className="shrink-0 text-right text-muted select-none">{text.match(/^\d+(?=\t)/gm)?.join("\n")}</span>
          <code className="tab-4">
            <Highlighted language={path.split(".").at(-1) ?? ""} text={text.replaceAll(/^\d+\t/gm, "")} />
          </code>
        </Code>
      ) : (
        <Code>{text}</Code>
      )}
      {result.cut && whole.data === undefined && (
        <Button
          look="link"
          size="small"
          className="m-1"
          disabled={whole.isFetching}
          onClick={() => (wanted ? void whole.refetch() : setWanted(true))}
        >
          Show all of it
        </Button>
      )}
      <ErrorNote error={whole.error ?? whole.failureReason} className="p-2" />
    </div>
  );
}
