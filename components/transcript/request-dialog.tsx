import { clsx } from "clsx";
import { Fragment } from "react";
import { useSentRequest } from "@/components/data/reports";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { plain } from "@/components/ui/format";
import { ErrorNote, Skeleton } from "@/components/ui/notice";
import { count } from "@/server/core/text";

const toEnd = (list: HTMLElement | null) => list?.scrollTo({ top: list.scrollHeight });

export function RequestDialog({ taskId, step, onClose }: { taskId: string; step: number; onClose: () => void }) {
  const { data: request, error, failureReason } = useSentRequest(taskId, step);
  const added = request?.parts.findLastIndex(({ role }) => role !== "user") ?? 0;
  return (
    <Dialog wide title={`The request of step ${step}`} onClose={onClose}>
      <ErrorNote error={error ?? failureReason} />
      {!request && !error && <Skeleton label="Loading the request" />}
      {request && (
        <section
          ref={toEnd}
          aria-label="What the model was sent"
          tabIndex={0}
          className="max-h-[58vh] divide-y overflow-y-auto rounded-md border"
        >
          <p className="px-3 py-2 text-meta text-muted">Tools: {request.tools.join(", ")}</p>
          {request.parts.map(({ role, text }, index) => (
            // oxlint-disable-next-line react/no-array-index-key -- a part is its position
            <Fragment key={index}>
              {index === 2 && request.omitted > 0 && (
                <p className="px-3 py-2 text-meta text-muted">{count(request.omitted, "part")} not shown</p>
              )}
              <div className={clsx("px-3 py-2", index > added ? "bg-accent-tint" : "bg-side")}>
                <h3 className="text-meta font-medium text-secondary first-letter:uppercase">{role}</h3>
                <pre className="text-code wrap-anywhere whitespace-pre-wrap">{plain(text)}</pre>
              </div>
            </Fragment>
          ))}
        </section>
      )}
      <div className="mt-3 flex justify-end">
        <Button onClick={onClose}>Close</Button>
      </div>
    </Dialog>
  );
}
