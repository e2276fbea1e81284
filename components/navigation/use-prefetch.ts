import { useRouter } from "next/navigation";
import { useEffect } from "react";
import { useConnection } from "@/components/data/tasks";

/**
 * Loads these pages into Next's cache, where `staleTimes` in next.config.ts keeps them. A move to a page that is not
 * cached needs the server, and if that is down, Next leaves the dashboard for the browser's error page.
 * It waits for the connection, so that the tasks load first, and after a reconnection it fetches only what is missing.
 */
export function usePrefetch(paths: string[]): void {
  const router = useRouter();
  const connected = useConnection() === "live";
  useEffect(() => {
    if (!connected) return;
    for (const path of paths) router.prefetch(path, { kind: "full" });
  }, [router, paths, connected]);
}
