import type { ComponentProps, ReactNode } from "react";
import { ApiError } from "@/components/data/http";
import { FormDialog } from "@/components/ui/form-dialog";
import { LineCounts } from "@/components/ui/line-counts";
import { ErrorNote, Skeleton } from "@/components/ui/notice";
import type { ChangedFile, Skipped } from "@/server/core/changes";
import { count } from "@/server/core/text";
import { shownPath } from "./files";

// What the dialogs of merge, discard and revert share.

const MOST_ROWS = 200;

type Props = Omit<ComponentProps<typeof FormDialog>, "busy" | "error"> & {
  /** The query for what is to be confirmed. Until that has loaded, it cannot be. */
  facts: { isPending: boolean; isFetching: boolean; error: Error | null };
  sending: { isPending: boolean; error: Error | null };
};

export function ConfirmDialog({ facts, sending, disabled, children, ...dialog }: Props) {
  const { error } = sending;
  const paths = error instanceof ApiError ? error.paths : [];
  return (
    <FormDialog
      busy={facts.isFetching || sending.isPending}
      disabled={disabled || facts.error !== null}
      error={facts.error}
      {...dialog}
    >
      {facts.isPending ? <Skeleton label="Looking at its changes" /> : children}
      <ErrorNote error={error} />
      <PathList title="The files in the way" rows={pathRows(paths)} />
    </FormDialog>
  );
}

type Row = { path: string; aside?: ReactNode; below?: string };

export const pathRows = (paths: string[]): Row[] => paths.map((path) => ({ path }));

export const fileRows = (files: ChangedFile[]): Row[] =>
  files.map((file) => ({ path: file.path, aside: file.binary ? "binary" : <LineCounts {...file} /> }));

export const skippedRows = (skipped: Skipped[]): Row[] => skipped.map(({ path, reason }) => ({ path, below: reason }));

/** A titled list of paths, which scrolls. With no rows it shows nothing. */
export function PathList({ title, rows }: { title: string; rows: Row[] }) {
  if (rows.length === 0) return null;
  return (
    <div className="overflow-hidden rounded-md border text-meta">
      <p className="border-b px-3 py-1.5 font-medium wrap-anywhere text-secondary">{title}</p>
      <section aria-label={title} tabIndex={0} className="max-h-36 overflow-y-auto bg-side px-3 py-1.5">
        {rows.slice(0, MOST_ROWS).map(({ path, aside, below }) => (
          <div key={`${path} ${below}`} className="py-px wrap-anywhere">
            <p className="flex items-baseline justify-between gap-3">
              {path !== "." && <bdi className="font-mono text-code">{shownPath(path)}</bdi>}
              <span className="shrink-0 text-muted">{aside}</span>
            </p>
            {below && <p className="text-muted">{shownPath(below)}</p>}
          </div>
        ))}
        {rows.length > MOST_ROWS && <p className="text-muted">and {count(rows.length - MOST_ROWS, "other")}</p>}
      </section>
    </div>
  );
}

/** A branch's name, or a folder's path, within a sentence. */
export const Name = ({ children }: { children: string }) => (
  <bdi className="font-mono text-code wrap-anywhere">{shownPath(children)}</bdi>
);
