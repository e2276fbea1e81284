import { clsx } from "clsx";
import { Play } from "lucide-react";
import { useStartDemo } from "@/components/data/commands";
import { openAndFocusTask } from "@/components/navigation/open-task";
import { Button } from "@/components/ui/button";
import { ErrorNote } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";
import { statusColour, StatusIcon } from "@/components/ui/status-icon";

const PREVIEW = [
  ["Demo audit", "waiting", "Waiting"],
  ["auth-review", "working", "Working"],
  ["sql-review", "needs_you", "Asks you"],
  ["dep-scan", "needs_you", "Needs approval"],
] as const;

export function Demo({ title }: { title: string }) {
  const demo = useStartDemo();
  return (
    <Section title={title} className="grid @md:grid-cols-[4fr_3fr]">
      <div className="flex flex-col items-start gap-2 p-5">
        <h3 className="font-semibold">Scripted model, no key needed</h3>
        <p className="text-secondary">
          Subagents audit a small sample shop. Steer one, answer a question and approve a call. Then review their fixes,
          rewind a wrong turn, comment on a line and merge. It costs nothing.
        </p>
        <Button
          size="form"
          className="mt-1"
          busy={demo.isPending}
          onClick={() => demo.mutate(undefined, { onSuccess: ({ id }) => openAndFocusTask(id) })}
        >
          <Play /> Run the demo
        </Button>
        <ErrorNote error={demo.error} />
      </div>
      <div className="flex flex-col justify-center gap-2 border-l bg-side p-5 @max-md:hidden">
        <p className="text-meta text-muted">What you will see</p>
        {PREVIEW.map(([name, kind, state], index) => (
          <p key={name} className={clsx("flex items-center gap-1.5", index > 0 && "pl-4")}>
            <StatusIcon kind={kind} />
            <span className="mr-auto font-medium whitespace-nowrap">{name}</span>
            <span className={clsx("text-meta whitespace-nowrap", statusColour(kind))}>{state}</span>
          </p>
        ))}
      </div>
    </Section>
  );
}
