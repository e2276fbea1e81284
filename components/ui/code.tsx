import { clsx } from "clsx";
import type { ReactNode } from "react";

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

/** A unified diff of one file, without the two lines that name it. */
export function Diff({ children }: { children: string }) {
  const lines = children.replace(/\n$/, "").split("\n").slice(2);
  if (lines.length > MOST_DIFF_LINES) return <Code>{children}</Code>;
  return (
    <pre tabIndex={0} className="max-h-80 overflow-auto bg-side py-2 text-code wrap-anywhere whitespace-pre-wrap">
      {lines.map((line, index) => (
        // oxlint-disable-next-line react/no-array-index-key -- a line is its position
        <span key={index} className={clsx("block px-3", lineLook(line))}>
          {line}
        </span>
      ))}
    </pre>
  );
}
