import { Fragment } from "react";
import { useCell } from "@/components/data/cell";
import { Button } from "@/components/ui/button";
import { byteSize } from "@/components/ui/format";
import { LineCounts } from "@/components/ui/line-counts";
import { ErrorNote, Skeleton } from "@/components/ui/notice";
import type { ChangedFile, FileSides } from "@/server/core/changes";
import { useChangesContext } from "./context";
import type { Loaded } from "./diff-loader";
import { factsOf, hasChangedLines, shownPath } from "./files";

const LOADING_LINE_HEIGHT = 18;
const MOST_LOADING_LINES = 40;

function binaryFact(file: ChangedFile): string {
  const sizes = [file.old, file.new].flatMap((side) => (side ? byteSize(side.bytes) : []));
  return sizes.length > 1 ? `A binary file: ${sizes[0]} before, ${sizes[1]} now.` : `A binary file of ${sizes[0]}.`;
}

const hasImage = (loaded: Loaded | undefined): loaded is Loaded & { sides: FileSides } =>
  loaded?.kind === "no lines" && [loaded.sides?.old, loaded.sides?.new].some((side) => side?.kind === "image");

function Images({ file, sides }: { file: ChangedFile; sides: FileSides }) {
  const figures = [
    { label: "Before", side: sides.old, bytes: file.old?.bytes, look: "border-red" },
    { label: "After", side: sides.new, bytes: file.new?.bytes, look: "border-green" },
  ];
  return (
    <div className="flex flex-wrap justify-center gap-6 py-2">
      {figures.map(({ label, side, bytes = 0, look }) => (
        <Fragment key={label}>
          {side && (
            <figure className="flex min-w-0 flex-col items-center gap-1.5">
              <figcaption>
                {label}, {byteSize(bytes)}
              </figcaption>
              {side.kind === "image" ? (
                // oxlint-disable-next-line nextjs/no-img-element -- the image is already in memory
                <img
                  src={side.dataUrl}
                  alt={`${shownPath(file.path)}, ${label.toLowerCase()}`}
                  className={`max-h-96 max-w-full border bg-[repeating-conic-gradient(var(--color-chip)_0_25%,var(--color-centre)_0_50%)] bg-size-[16px_16px] ${look}`}
                />
              ) : (
                "It cannot be shown as an image."
              )}
            </figure>
          )}
        </Fragment>
      ))}
    </div>
  );
}

/** What a file's lines do not say, or what stands in their place. */
export function FileNote({ file }: { file: ChangedFile }) {
  const { loader } = useChangesContext();
  const loaded = useCell(loader.loaded, (all) => all.get(file.path));
  const facts = factsOf(file);
  if (file.binary && !hasImage(loaded)) facts.push(binaryFact(file));
  if (loaded?.kind === "lines" && loaded.endingsNow) facts.push(`Only line endings changed, to ${loaded.endingsNow}.`);
  const loadingLines = Math.min(file.additions + file.deletions + 6, MOST_LOADING_LINES);
  const load = (label: string) => (
    <Button size="small" onClick={() => loader.askFor(file.path)}>
      {label}
    </Button>
  );
  return (
    <div className="flex flex-col gap-2 px-3 py-2 font-sans text-meta text-secondary">
      {facts.length > 0 && <p className="wrap-anywhere">{facts.join(" ")}</p>}
      {hasImage(loaded) && <Images file={loaded.file} sides={loaded.sides} />}
      {!loaded && hasChangedLines(file) && (
        <div style={{ height: loadingLines * LOADING_LINE_HEIGHT }}>
          <Skeleton label="Loading the diff" />
        </div>
      )}
      {loaded?.kind === "withheld" && (
        <p className="flex flex-wrap items-center gap-x-3 gap-y-1">
          {loaded.reason === "large" ? "This diff is large." : "This is a lock file."}
          <LineCounts {...file} />
          {load("Show the diff")}
        </p>
      )}
      {loaded?.kind === "failed" && (
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
          The diff did not load.
          <ErrorNote error={loaded.error} />
          {load("Try again")}
        </div>
      )}
    </div>
  );
}
