import { clsx } from "clsx";
import type { ReactNode } from "react";
import { filesOfPatch } from "./patch-files";

const MOST_DIFF_LINES = 2000;

/** Preformatted text that scrolls within a bounded height. */
export function Code({ children, className }: { children: ReactNode; className?: string }) {
  return (
    <pre
      tabIndex={0}
      className={clsx(
        "max-h-80 overflow-auto bg-side px-3 py-2 text-code wrap-anywhere whitespace-pre-wrap",
        className,
      )}
    >
      {children}
    </pre>
  );
}

function lineLook(line: string): string | undefined {
  if (line.startsWith("@@")) return "text-muted";
  if (line.startsWith("+")) return "bg-green-tint text-green";
  return line.startsWith("-") ? "bg-red-tint text-red" : undefined;
}

const DiffLines = ({ lines }: { lines: string[] }) =>
  lines.map((line, index) => (
    // oxlint-disable-next-line react/no-array-index-key -- a line is its position
    <span key={index} className={clsx("block px-3", lineLook(line))}>
      {line}
    </span>
  ));

const linesOf = (text: string): string[] => text.replace(/\n$/, "").split("\n");

/** A unified diff of one file, without the two lines that name it. */
export function Diff({ children }: { children: string }) {
  const lines = linesOf(children).slice(2);
  if (lines.length > MOST_DIFF_LINES) return <Code>{children}</Code>;
  return (
    <pre tabIndex={0} className="max-h-80 overflow-auto bg-side py-2 text-code wrap-anywhere whitespace-pre-wrap">
      <DiffLines lines={lines} />
    </pre>
  );
}

/** A git patch of any number of files, each under its name. `className` bounds its height. */
export function GitPatch({ children, className }: { children: string; className: string }) {
  if (!children.startsWith("diff --git ") || linesOf(children).length > MOST_DIFF_LINES)
    return <Code className={className}>{children}</Code>;
  return (
    <pre tabIndex={0} className={clsx("overflow-auto bg-side text-code wrap-anywhere whitespace-pre-wrap", className)}>
      {filesOfPatch(children).map(({ name, lines }, index) => (
        // oxlint-disable-next-line react/no-array-index-key -- a file whose type changes comes twice
        <span key={index} className="block pb-2">
          <span className="sticky top-0 mb-1 block bg-chip px-3 py-1 font-medium">{name}</span>
          <DiffLines lines={lines} />
        </span>
      ))}
    </pre>
  );
}
