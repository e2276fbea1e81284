import { Sailboat } from "lucide-react";

export function Logo() {
  return (
    <span className="flex items-center gap-2 text-body font-semibold">
      <Sailboat className="size-4.5!" />
      Tiller
    </span>
  );
}
