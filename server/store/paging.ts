import { LIMITS } from "@/server/core/limits";
import type { Page } from "@/server/core/shapes";

/** A page ends at `most` items, or sooner if they are large. The sizes are read first, so that the rest is never loaded. */
export async function pageOf<T>(
  candidates: { cursor: number; size: number }[],
  most: number,
  read: (take: number) => Promise<T[]>,
): Promise<Page<T>> {
  let size = 0;
  const fitting = [];
  for (const row of candidates.slice(0, most)) {
    if (size >= LIMITS.pageBytes) break;
    fitting.push(row);
    size += row.size;
  }
  return {
    items: await read(fitting.length),
    next: fitting.length < candidates.length ? String(fitting.at(-1)?.cursor) : null,
  };
}
