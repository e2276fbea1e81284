import type { ReactNode } from "react";
import { useSetup } from "@/components/data/setup";
import { Notice, Skeleton } from "@/components/ui/notice";
import type { Setup } from "@/server/core/setup";

/** Wraps a page that needs the server's settings, and stands in for it until they have loaded. */
export function WithSetup({ children }: { children: (setup: Setup) => ReactNode }) {
  const { data: setup, error, failureReason } = useSetup();
  if (setup) return children(setup);
  const fault = error ?? failureReason;
  return fault ? (
    <Notice title="The settings could not be loaded">{fault.message}</Notice>
  ) : (
    <Skeleton label="Loading" />
  );
}
