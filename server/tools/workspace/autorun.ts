import { lstatSync, readdirSync } from "node:fs";
import { basename } from "node:path";

/** What other programs run by themselves later, outside any sandbox. Each path is from a project's top folder. */
export const AUTORUN = [".git/hooks", ".git/config", ".husky", ".githooks", ".claude", ".vscode", ".idea", ".mcp.json"];

export const AUTORUN_OUTSIDE_GIT = AUTORUN.filter((path) => !path.startsWith(".git/"));

/** Whether a path is, or is inside, one of those in any folder. Many file systems ignore case. */
export const isAutorun = (path: string): boolean =>
  AUTORUN.some((name) => `/${path.toLowerCase()}/`.includes(`/${name}/`));

/** Whether a path is an empty folder, as the sandbox keeps at each of those that is missing while a command runs. */
export const isPlaceholder = (path: string): boolean =>
  AUTORUN.includes(basename(path)) &&
  lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true &&
  readdirSync(path).length === 0;
