import { clsx } from "clsx";
import { useInstructionFiles } from "@/components/data/instructions";
import { ErrorNote } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";
import type { InstructionFile } from "@/server/core/instructions";
import { shownPath } from "@/server/core/plain-text";
import type { TaskSummary } from "@/server/core/shapes";

const KINDS = [
  { kind: "instructions", title: "Instructions", loaded: "Loaded", partial: "Partly loaded" },
  { kind: "skill", title: "Skills", loaded: "Listed", partial: "Partly listed" },
] as const;

const LOOKS: Record<InstructionFile["status"], string> = {
  loaded: "text-secondary",
  partial: "text-amber",
  skipped: "text-muted",
  refused: "text-red",
};

/** What the project's AGENTS.md, CLAUDE.md and skills have given the model, and why any of them has not. */
export function InstructionFiles({ task }: { task: TaskSummary }) {
  const { data, error } = useInstructionFiles(task);
  if (!data) return <ErrorNote error={error} />;
  return KINDS.map(({ kind, title, loaded, partial }) => {
    const words = { loaded, partial, skipped: "Not used", refused: "Refused" };
    const files = data.items.filter((file) => file.kind === kind);
    if (files.length === 0) return null;
    return (
      <Section key={kind} title={title}>
        <ul className="divide-y">
          {files.map(({ path, status, reason }) => (
            <li key={path} className="grid grid-cols-[minmax(0,1fr)_auto] items-baseline gap-x-4 px-3 py-2">
              <span className="font-mono text-meta wrap-anywhere">{shownPath(path)}</span>
              <span className={clsx("text-meta font-medium", LOOKS[status])}>{words[status]}</span>
              {reason && <p className="col-span-2 text-meta wrap-anywhere text-muted">{shownPath(reason)}</p>}
            </li>
          ))}
        </ul>
      </Section>
    );
  });
}
