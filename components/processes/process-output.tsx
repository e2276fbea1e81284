import { useLayoutEffect, useRef } from "react";
import { useProcessOutput } from "@/components/data/processes";
import { plain } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";

/** A reader who is within this distance of the end follows new output. */
const NEAR_END_PIXELS = 16;

export function ProcessOutput({ taskId, id }: { taskId: string; id: number }) {
  const { data, error } = useProcessOutput(taskId, id);
  const box = useRef<HTMLElement>(null);
  const follows = useRef(true);
  const output = data?.output;
  useLayoutEffect(() => {
    if (output && follows.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [output]);
  return (
    <section
      ref={box}
      aria-label={`Output of process ${id}`}
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        follows.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS;
      }}
      className="max-h-[min(14rem,30cqh)] overflow-auto border-t bg-side px-5 py-2 -outline-offset-2 @max-xl:px-3"
    >
      {output ? (
        <pre className="text-code wrap-anywhere whitespace-pre-wrap">{plain(output)}</pre>
      ) : (
        !error && <p className="text-muted">{data ? "It has printed nothing yet." : "Loading its output…"}</p>
      )}
      <ErrorNote error={error} />
    </section>
  );
}
