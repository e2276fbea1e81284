import { join } from "node:path";
import { Reporter } from "./changes/reporter";
import { Views } from "./changes/views";
import { Checkouts } from "./checkouts/checkouts";
import { Checkpoints } from "./checkpoints/checkpoints";
import { Trash } from "./data-files";
import type { WorkspaceDeps } from "./deps";

/** What the rest of this module is built on. */
export function buildParts(deps: WorkspaceDeps) {
  const trash = new Trash(join(deps.dataFolder, "trash"), () => deps.settings.config.childEnv.PATH);
  const checkpoints = new Checkpoints(deps, trash);
  const checkouts = new Checkouts(deps, checkpoints, trash);
  const views = new Views(checkpoints, checkouts);
  return { deps, trash, checkpoints, checkouts, views, reporter: new Reporter(deps, views) };
}

export type Parts = ReturnType<typeof buildParts>;
