import { accessSync, constants, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Config } from "@/server/config/load";
import { accept, refuse, type Result } from "@/server/core/refusal";
import type { NewWorkspace } from "@/server/core/setup-changes";
import type { Present } from "./editor";
import { workspaceFolder } from "./folder-rules";
import type { Plan } from "./plan";
import { WorkspaceList } from "./workspace-list";

const noSuchWorkspace = (path: string) => refuse("not_found", `${path} is not a workspace.`);

function planOf(config: Config, change: (list: WorkspaceList) => void, rest: Omit<Plan, "steps">): Result<Plan> {
  function edit(text: string): string {
    const list = new WorkspaceList(text, dirname(config.file));
    change(list);
    return list.text;
  }
  return accept({ steps: [{ file: "yaml", edit }], ...rest });
}

function notesOnFolder(folder: string): string[] {
  const isInRepository = (path: string): boolean =>
    existsSync(join(path, ".git")) || (dirname(path) !== path && isInRepository(dirname(path)));
  const notes = isInRepository(folder)
    ? []
    : ["It is not a git repository, so a task there cannot have its own branch."];
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    notes.push("Tiller may not write there, so agents can only read it.");
  }
  return notes;
}

export function addWorkspace(
  { config }: Present,
  dataFolder: string,
  { path, makeDefault }: NewWorkspace,
): Result<Plan> {
  const checked = workspaceFolder(path, config, dataFolder);
  if (checked.error) return checked;
  const folder = checked.value;
  const { whyFixed } = config.defaultWorkspace;
  const becomesDefault = makeDefault && !whyFixed;
  return planOf(config, (list) => (becomesDefault ? list.makeDefault(folder) : list.add(folder)), {
    audit: { action: "workspace.added", detail: becomesDefault ? `${folder}, as the default` : folder },
    notes: () => [...notesOnFolder(folder), ...(makeDefault && whyFixed ? [whyFixed] : [])],
  });
}

export function moveWorkspace({ config }: Present, dataFolder: string, path: string, newPath: string): Result<Plan> {
  if (!config.workspaces.includes(path)) return noSuchWorkspace(path);
  const { source, whyFixed } = config.defaultWorkspace;
  if (path === config.workspaces[0] && source === "flag") return refuse("conflict", whyFixed ?? "");
  const checked = workspaceFolder(newPath, config, dataFolder);
  if (checked.error) return checked;
  const folder = checked.value;
  return planOf(config, (list) => list.move(path, folder), {
    audit: { action: "workspace.changed", detail: `${path} is now ${folder}` },
    notes: () => notesOnFolder(folder),
  });
}

export function chooseDefaultWorkspace({ config }: Present, path: string): Result<Plan> {
  if (!config.workspaces.includes(path)) return noSuchWorkspace(path);
  const { whyFixed } = config.defaultWorkspace;
  if (whyFixed) return refuse("conflict", whyFixed);
  return planOf(config, (list) => list.makeDefault(path), {
    audit: { action: "workspace.changed", detail: `${path} is the default` },
  });
}

export function removeWorkspace({ config }: Present, path: string): Result<Plan> {
  if (!config.workspaces.includes(path)) return noSuchWorkspace(path);
  const { whyFixed } = config.defaultWorkspace;
  if (path === config.workspaces[0] && whyFixed) return refuse("conflict", whyFixed);
  const next = config.workspaces.find((other) => other !== path);
  if (!next) return refuse("conflict", "Tiller needs one workspace. Add another first.");
  return planOf(config, (list) => list.remove(path, next), {
    audit: { action: "workspace.removed", detail: path },
  });
}
