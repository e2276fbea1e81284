import { clsx } from "clsx";
import { Circle, CircleCheck, CircleDot, CircleSlash } from "lucide-react";
import { plain } from "@/components/ui/format";
import type { Plan } from "@/server/core/vocabulary";

const STATES = {
  pending: { Icon: Circle, words: "To do", look: "text-secondary" },
  in_progress: { Icon: CircleDot, words: "Under way", look: "font-medium *:text-accent" },
  completed: { Icon: CircleCheck, words: "Done", look: "text-muted" },
  cancelled: { Icon: CircleSlash, words: "Dropped", look: "text-muted line-through" },
};

/** An agent's plan, as it stood at this point. */
export function PlanView({ entries }: { entries: Plan }) {
  const done = entries.filter(({ status }) => status === "completed").length;
  return (
    <div className="rounded-md border bg-card px-3 py-2">
      <p className="text-meta font-medium text-muted">
        Plan, {done} of {entries.length} done
      </p>
      <ol aria-label="Plan" className="mt-1 flex flex-col gap-1">
        {entries.map(({ text, status }, index) => {
          const { Icon, words, look } = STATES[status];
          return (
            // oxlint-disable-next-line react/no-array-index-key -- an item is its position
            <li key={index} className={clsx("flex gap-2 wrap-anywhere", look)}>
              <Icon className="mt-0.75" />
              <span className="sr-only">{words}: </span>
              {plain(text)}
            </li>
          );
        })}
      </ol>
    </div>
  );
}
