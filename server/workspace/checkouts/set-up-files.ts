import { lstat, readdir } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import type { Checkout } from "./checkout";

/** Installed packages, which are many, can be installed again, and get caches whenever tests run. */
const DEPENDENCIES = new Set(["node_modules", ".venv", "venv", "__pycache__"]);

/**
 * Has the ignored paths that the set-up made count as the task's, once a file in them has been written. It reads whole
 * folders, so it is for the end of a task, and not for each step.
 */
export async function claimChangedSetUpFiles(checkout: Checkout): Promise<void> {
  const { afterSetup } = checkout.record;
  if (!afterSetup || !checkout.hasFiles) return;
  const ignored: string[] = [];
  for (const path of afterSetup.ignored)
    if (!(await hasNewerFile(resolve(checkout.top, path), afterSetup.atMs))) ignored.push(path);
  if (ignored.length < afterSetup.ignored.length) await checkout.update({ afterSetup: { ...afterSetup, ignored } });
}

/** It follows no link. */
async function hasNewerFile(path: string, sinceMs: number): Promise<boolean> {
  const stats = DEPENDENCIES.has(basename(path)) ? null : await lstat(path).catch(() => null);
  if (!stats?.isDirectory()) return stats !== null && stats.ctimeMs > sinceMs;
  for (const name of await readdir(path).catch(() => []))
    if (await hasNewerFile(join(path, name), sinceMs)) return true;
  return false;
}
