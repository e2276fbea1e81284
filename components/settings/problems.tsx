import { clsx } from "clsx";
import { CircleX, Info } from "lucide-react";
import { Section } from "@/components/ui/section";
import type { Problem } from "@/server/core/setup";

export function Problems({ problems }: { problems: Problem[] }) {
  if (problems.length === 0) return null;
  const byFile = Map.groupBy(
    problems.toSorted((a, b) => Number(b.broken) - Number(a.broken)),
    ({ file }) => file,
  );
  return (
    <Section title="Files that need a look" className="divide-y">
      {[...byFile].map(([file, found]) => (
        <div key={file} className="flex flex-col gap-1 px-3 py-2 wrap-anywhere">
          <code className="text-code font-medium">{file}</code>
          {found.map(({ text, broken }) => (
            <p
              key={text}
              className={clsx("flex gap-1.5 text-meta whitespace-pre-wrap", broken ? "text-red" : "text-secondary")}
            >
              {broken ? <CircleX className="mt-px" /> : <Info className="mt-px" />}
              {broken ? `Not loaded. ${text}` : text}
            </p>
          ))}
        </div>
      ))}
    </Section>
  );
}
