import type { NewTask } from "@/server/core/inputs";
import type { RunTask } from "@/server/core/ports";
import { accept, refuse, type Refusal } from "@/server/core/refusal";
import { changeServices, hostWithChangesOf } from "./changes/service";
import { buildCommands } from "./commands";
import type { WorkspaceDeps } from "./deps";
import { checkoutUsage } from "./disk-use";
import { folderStateReader } from "./folder-state";
import { Repository } from "./git/repository";
import { Housekeeping } from "./housekeeping";
import { commitOwnFolder } from "./own-repository";
import { buildParts } from "./parts";
import { inItsFolder } from "./running";

const LISTED_BRANCHES = 1000;

/** All that the server does with git: checkpoints, checkouts, diffs, reverts and merges. */
export function buildWorkspace(deps: WorkspaceDeps, workspaces: () => string[]) {
  const parts = buildParts(deps);
  const housekeeping = new Housekeeping(parts, workspaces);
  const commands = buildCommands(parts);

  async function branchesOf(workspace: string) {
    if (!workspaces().includes(workspace))
      return refuse("invalid_input", "workspace: must be one of the configured folders");
    const repository = await Repository.at(workspace, deps).catch(() => null);
    if (!repository || !(await repository.commitOf("HEAD"))) return accept(null);
    const [current, all] = await Promise.all([repository.currentBranch(), repository.branches()]);
    return accept({ current, branches: all.slice(0, LISTED_BRANCHES) });
  }

  /** Every other fault of the order is left to the start itself. So is a start that is sent again. */
  async function refuseUnknownBase(order: NewTask): Promise<Refusal | undefined> {
    const { id, base, workspace = workspaces()[0] } = order;
    if (!base || !workspace || !workspaces().includes(workspace)) return undefined;
    const repository = await Repository.at(workspace, deps).catch(() => null);
    if (!repository || (await repository.tipOf(base)) || (id && (await deps.ledger.state(id)))) return undefined;
    return refuse("invalid_input", `base: the repository of ${workspace} has no local branch ${base}.`);
  }

  return {
    ...changeServices(parts, commands.background, (workspace) => housekeeping.lookAt(workspace)),
    hostWithChangesOf,
    commands,
    processes: commands.background.forPeople,
    watchFiles: commands.watchFiles,
    branchesOf,
    refuseUnknownBase,
    folderState: folderStateReader(parts),
    commitOwnFolder: (folder: string, paths: string[], message: string) =>
      commitOwnFolder(deps, folder, paths, message),
    around: (run: RunTask) => inItsFolder(parts, commands.background, run),
    checkoutUsage: () => checkoutUsage(parts),
    start: () => housekeeping.start(),
    upgraded: () => housekeeping.upgraded,
    stop: () => housekeeping.stop(),
  };
}
