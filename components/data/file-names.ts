import { queryOptions, skipToken, useQuery, useQueryClient } from "@tanstack/react-query";
import type { FileNamesOf } from "@/server/core/file-names";
import { request } from "./http";

const FRESH_MS = 5000;
const KEPT_MS = 5 * 60_000;

const listOf = (folder: FileNamesOf | undefined) =>
  queryOptions({
    queryKey: ["file names", folder],
    queryFn: !folder
      ? skipToken
      : () =>
          "taskId" in folder
            ? request("GET /tasks/:id/file-names", { params: { id: folder.taskId } })
            : request("GET /file-names", { query: folder }),
    gcTime: KEPT_MS,
    retry: false,
  });

/** A folder's files, while they are `wanted`. An older list stands in until the new one has come. */
export function useFileNames(folder: FileNamesOf | undefined, wanted: boolean) {
  const queries = useQueryClient();
  const { data, error } = useQuery({ ...listOf(folder), enabled: wanted, staleTime: FRESH_MS });
  /** Loads the list ahead of its use, since a large folder takes a moment. */
  function prefetch(): void {
    if (folder && !error) void queries.prefetchQuery({ ...listOf(folder), staleTime: KEPT_MS });
  }
  return { names: data, error, prefetch };
}
