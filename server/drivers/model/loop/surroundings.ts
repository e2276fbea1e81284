import { arch, type } from "node:os";
import { relative, resolve } from "node:path";
import { APPROVAL_MODES } from "@/server/core/approvals";
import type { FolderState, ReadFolderState } from "@/server/core/folder-state";
import { namesWithin } from "@/server/core/listing";
import type { Approvals, Assignment } from "@/server/core/vocabulary";
import { aboutCheckout, tillerLine } from "@/server/core/wording";
import { pathForModel, type ProjectFiles } from "@/server/drivers/model/project/project-files";

const PATHS_CHARACTERS = 200;

type Surroundings = {
  assignment: Assignment;
  approvals: Approvals;
  project: ProjectFiles;
  state: Awaited<ReturnType<ReadFolderState>>;
};

/** The end of a system prompt. That never changes, so what may go out of date is told as of the task's start. */
export function describeSurroundings({ assignment, approvals, project, state }: Surroundings): string {
  const system = type() === "Darwin" ? "macOS" : type();
  return [
    tillerLine("how things stood when you started"),
    `Date: ${today()}. System: ${system} ${arch()}.`,
    `Your workspace is ${project.folder}. Paths are relative to it.`,
    aboutCheckout(assignment, project.folder),
    state === "no repository" ? "It is not under git." : state !== "unknown" && aboutGit(state, project),
    `Your mode is ${approvals}. ${APPROVAL_MODES[approvals].forModel}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** By the server's time zone. */
function today(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, "YYYY-MM-DD".length);
}

function aboutGit({ top, branch, base, uncommitted }: FolderState, project: ProjectFiles): string {
  const { folder, fileAccess } = project;
  const shown = (name: string) => pathForModel(fileAccess.mask(name));
  const paths = uncommitted?.filter((path) => !fileAccess.hides(folder, resolve(folder, path))).map(shown);
  return [
    top !== folder && `It is the folder ${shown(relative(top, folder))} of a git repository.`,
    branch ? `Git branch: ${shown(branch)}${base ? `, made from ${shown(base)}` : ""}.` : "Git's HEAD is detached.",
    uncommitted?.length === 0 && "No uncommitted changes.",
    paths?.length && `Uncommitted changes, which are not yours to undo: ${namesWithin(paths, PATHS_CHARACTERS)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
