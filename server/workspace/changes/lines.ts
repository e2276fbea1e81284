import { readFile, stat } from "node:fs/promises";
import { LIMITS } from "@/server/core/limits";
import { linesOf, quoteLine, type DiffSide, type LinePlace, type QuotedLine } from "@/server/core/line-comments";
import { folderOf, isAdopted, type TaskState } from "@/server/core/state";
import type { Parts } from "@/server/workspace/parts";
import { readSides } from "./reading";

/** Reads the lines that comments are about, with their secrets masked. */
export async function readLines(
  parts: Parts,
  task: TaskState,
  places: LinePlace[],
  signal: AbortSignal,
): Promise<QuotedLine[]> {
  const { version } = await parts.views.current(task, {}, signal);
  const quoted: QuotedLine[] = [];
  for (const [path, inFile] of Map.groupBy(places.entries(), ([, place]) => place.path)) {
    signal.throwIfAborted();
    const sides = await linesOfSides(parts, task, path, version, signal);
    for (const [index, { side, line }] of inFile) quoted[index] = quoteLine(sides[side], line);
  }
  return quoted;
}

async function linesOfSides(
  parts: Parts,
  task: TaskState,
  path: string,
  version: string,
  signal: AbortSignal,
): Promise<Record<DiffSide, string[]>> {
  const changed = await readSides(parts, task, { path, version }, signal);
  if (changed.error) {
    const lines = linesOf(await readUnchanged(parts, task, path).catch(() => ""));
    return { old: lines, new: lines };
  }
  const linesOn = (side: DiffSide) => (changed.value[side]?.kind === "text" ? linesOf(changed.value[side].text) : []);
  return { old: linesOn("old"), new: linesOn("new") };
}

/** Only a text file that the task's own tools could read. Any other is empty, or throws. */
async function readUnchanged({ deps: { fileAccess } }: Parts, task: TaskState, path: string): Promise<string> {
  if (isAdopted(task)) return "";
  const real = await fileAccess.readable(folderOf(task), path);
  const stats = await stat(real);
  if (!stats.isFile() || stats.size > LIMITS.checkpointFileBytes) return "";
  const text = await readFile(real, "utf8");
  return text.includes("\0") ? "" : fileAccess.mask(text);
}
