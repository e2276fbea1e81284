import type { ReactNode } from "react";

export function Meter({
  label,
  value,
  max,
  children,
}: {
  label: string;
  value: number;
  max: number;
  children: ReactNode;
}) {
  return (
    <span className="flex items-center gap-2 text-meta whitespace-nowrap text-muted tabular-nums">
      {label}
      <span aria-hidden className="h-1 w-12 overflow-hidden rounded-full bg-edge @max-xl:hidden">
        <span className="block h-full bg-secondary" style={{ width: `${Math.min(100, (100 * value) / max)}%` }} />
      </span>
      <span>{children}</span>
    </span>
  );
}
