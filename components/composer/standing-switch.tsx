import { clsx } from "clsx";
import { Pin } from "lucide-react";

export function StandingSwitch({ isOn, onToggle }: { isOn: boolean; onToggle: () => void }) {
  return (
    <button
      type="button"
      aria-pressed={isOn}
      title="A standing message also goes to every subagent of this task, including those that start later."
      onClick={onToggle}
      className={clsx(
        "-my-0.5 flex h-6 shrink-0 items-center gap-1 rounded-sm px-1.5 font-medium",
        isOn ? "bg-accent-tint text-accent" : "hover:bg-chip hover:text-primary",
      )}
    >
      <Pin className={clsx("size-3!", isOn && "fill-current")} />
      Standing
    </button>
  );
}
