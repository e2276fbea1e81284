import { Ban, Check, CircleDashed, CircleEllipsis, CirclePause, CircleX, Diamond, LoaderCircle } from "lucide-react";
import type { Activity } from "@/server/core/shapes";

// Nothing spins: fifty spinners are noise, and keep the browser drawing frames that typing then waits behind.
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

/** Always shown beside words that say the same. */
export const StatusIcon = ({ kind }: { kind: keyof typeof ICONS }) => ICONS[kind];

export const statusColour = (kind: Activity["kind"]): string =>
  kind === "needs_you" ? "text-amber" : kind === "failed" ? "text-red" : "text-muted";
