import { GitFork, History } from "lucide-react";
import { askToFork, askToRewind } from "@/components/data/rewinds";
import { Button } from "@/components/ui/button";

const ACTIONS = [
  { verb: "Rewind", label: "Rewind to", Icon: History, ask: askToRewind },
  { verb: "Fork", label: "Fork from", Icon: GitFork, ask: askToFork },
];

/** The two ways back to one step. In a narrow pane they show as icons. */
export function StepActions({ taskId, step }: { taskId: string; step: number }) {
  return (
    <span className="flex select-none">
      {ACTIONS.map(({ verb, label, Icon, ask }) => (
        <Button
          key={verb}
          look="quiet"
          size="small"
          aria-label={`${label} step ${step}`}
          title={`${label} step ${step}`}
          className="gap-1! px-1.5! font-normal! not-hover:text-muted max-md:px-2.5!"
          onClick={() => ask(taskId, step)}
        >
          <Icon className="md:size-3!" /> <span className="@max-xl:hidden">{verb}…</span>
        </Button>
      ))}
    </span>
  );
}
