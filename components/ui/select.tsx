import { ChevronsUpDown } from "lucide-react";
import type { ComponentProps } from "react";

export function Select(props: ComponentProps<"select">) {
  return (
    <span className="relative block">
      <select className="field appearance-none truncate pr-8" {...props} />
      <ChevronsUpDown className="pointer-events-none absolute inset-y-0 right-2.5 my-auto text-muted" />
    </span>
  );
}
