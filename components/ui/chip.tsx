import type { LucideIcon } from "lucide-react";

/** A short fact beside other text. It gives way where there is too little room. */
export function Chip({ Icon, children }: { Icon: LucideIcon; children: string }) {
  return (
    <span
      title={children}
      className="flex min-w-0 items-center gap-1 rounded-sm bg-chip px-1.5 text-badge font-medium text-secondary"
    >
      <Icon className="size-3!" />
      <span className="truncate">{children}</span>
    </span>
  );
}
