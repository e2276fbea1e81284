import { skipToken, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { nameOf } from "@/server/core/views";
import { isLive, type Board } from "./board";
import { request } from "./http";
import { useBoard, type Crumb } from "./tasks";

const REFRESH_MS = 1500;
const REFRESH_AFTER_ERROR_MS = 10_000;

/** Files that all of these live tasks have changed. */
export type SharedFiles = { tasks: Crumb[]; paths: string[] };

/** The live tasks that have changed files in a workspace where another has too. Only these can overlap. */
function writersOn({ tasks }: Board) {
  const writers = [...tasks.values()].filter((task) => isLive(task) && task.changes?.files);
  return [...Map.groupBy(writers, ({ workspace }) => workspace).values()]
    .flatMap((together) => (together.length > 1 ? together : []))
    .map((task) => ({ id: task.id, name: nameOf(task), version: task.changesVersion }));
}

/** Every overlap. All callers share one query, which runs only while there can be any. */
export function useOverlaps(): SharedFiles[] {
  const writers = useBoard(writersOn);
  const stamp = writers?.map(({ id, version }) => `${id} ${version}`).join();
  const { data } = useQuery({
    queryKey: ["overlaps", Boolean(stamp)],
    queryFn: stamp ? async ({ signal }) => ({ ...(await request("GET /overlaps", { signal })), stamp }) : skipToken,
    refetchInterval: ({ state }) => state.data?.stamp !== stamp && (state.error ? REFRESH_AFTER_ERROR_MS : REFRESH_MS),
    gcTime: 0,
  });
  const items = data?.items;
  return useMemo(() => {
    const byId = new Map(writers?.map((writer) => [writer.id, writer]));
    // A task that has ended drops out at once, without waiting for the next reply.
    const stillWriting = (taskIds: string[]) => taskIds.filter((id) => byId.has(id)).join();
    return [...Map.groupBy(items ?? [], ({ taskIds }) => stillWriting(taskIds))]
      .map(([ids, files]) => ({
        tasks: ids.split(",").flatMap((id) => byId.get(id) ?? []),
        paths: files.map(({ path }) => path),
      }))
      .filter(({ tasks }) => tasks.length > 1);
  }, [items, writers]);
}

/** The overlaps that a task is in, each without the task itself. */
export const overlapsOf = (all: SharedFiles[], taskId: string): SharedFiles[] =>
  all.flatMap(({ tasks, paths }) => {
    const others = tasks.filter(({ id }) => id !== taskId);
    return others.length < tasks.length ? { tasks: others, paths } : [];
  });

/** All the other tasks that a task shares files with, and all those files. Null if there are none. */
export function allSharedBy(all: SharedFiles[], taskId: string): SharedFiles | null {
  const own = overlapsOf(all, taskId);
  if (own.length === 0) return null;
  return { tasks: [...new Set(own.flatMap(({ tasks }) => tasks))], paths: own.flatMap(({ paths }) => paths) };
}

export const sameFilesAs = ({ paths }: SharedFiles): string => (paths.length > 1 ? "Same files as" : "Same file as");

/** The line “Same file as X” for each task that overlaps, by its id. */
export function overlapLabels(overlaps: SharedFiles[]): Map<string, string> {
  const labels = new Map<string, string>();
  for (const { id } of new Set(overlaps.flatMap(({ tasks }) => tasks))) {
    const shared = allSharedBy(overlaps, id);
    if (!shared) continue;
    const { tasks } = shared;
    labels.set(id, `${sameFilesAs(shared)} ${tasks.length > 1 ? `${tasks.length} other tasks` : tasks[0]?.name}`);
  }
  return labels;
}
