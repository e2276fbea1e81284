import { useQuery, type SkipToken } from "@tanstack/react-query";
import { Button } from "@/components/ui/button";
import { Notice, Skeleton } from "@/components/ui/notice";

/**
 * Loads a module when it is first needed. With `lazy`, React would keep each placeholder up for 300 ms, and a failure
 * to load would take down the whole page.
 */
export function useLateCode<Module>(name: string, load: (() => Promise<Module>) | SkipToken, enabled = true) {
  return useQuery({ queryKey: ["code", name], queryFn: load, enabled, gcTime: Infinity, structuralSharing: false });
}

/** Stands in for code that has not loaded. */
export function CodePlaceholder({ hasFailed }: { hasFailed: boolean }) {
  return (
    <div className="flex grow flex-col">
      {hasFailed ? (
        <Notice
          title="This tab did not load"
          action={<Button onClick={() => location.reload()}>Reload the page</Button>}
        >
          Tiller could not be reached, or has been upgraded.
        </Notice>
      ) : (
        <Skeleton label="Loading the changes" />
      )}
    </div>
  );
}
