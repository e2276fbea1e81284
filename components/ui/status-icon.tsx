import { Ban, Check, CircleDashed, CircleEllipsis, CirclePause, CircleX, Diamond, LoaderCircle } from "lucide-react";
import type { Activity } from "@/server/core/shapes";

// No icon is animated. Fifty spinners would be noise, and drawing them would delay the response to typing.
const ICONS = {
  working: <LoaderCircle className="text-accent" strokeWidth={2.5} />,
  waiting: <CircleDashed className="text-secondary" />,
  needs_you: <Diamond className="fill-current p-px text-amber-mark" />,
  quiet: <CircleEllipsis className="text-secondary" />,
  paused: <CirclePause className="text-secondary" />,
  completed: <Check className="text-muted" />,
  failed: <CircleX className="text-red" />,
  cancelled: <Ban className="text-muted" />,
};

/** Hidden from screen readers, so show it only beside text that gives the same status. */
export const StatusIcon = ({ kind }: { kind: keyof typeof ICONS }) => ICONS[kind];

export const statusColour = (kind: Activity["kind"]): string =>
  kind === "needs_you" ? "text-amber" : kind === "failed" ? "text-red" : "text-muted";
