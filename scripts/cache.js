// Pinned programs that are no dependencies of Tiller's are installed once, outside the project.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { ensurePrograms } from "./programs.js";
import { must } from "./setup.js";

/**
 * Other pins get another folder.
 * @param {string} name
 * @param {string} pins
 */
export const cacheFor = (name, pins) =>
  join(
    process.env.XDG_CACHE_HOME || join(homedir(), ".cache"),
    "tiller",
    `${name}-${hash("sha256", pins).slice(0, 12)}`,
  );

/**
 * The mark is written last, so an install that was interrupted starts again from nothing.
 * @param {string} what
 * @param {string} folder
 * @param {(folder: string) => Promise<void>} install
 */
export async function unlessInstalled(what, folder, install) {
  const mark = join(folder, "installed");
  if (existsSync(mark)) return;
  console.error(`Installing ${what} in ${folder}…`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await install(folder);
  writeFileSync(mark, "");
}

/** @param {string} folder */
export const venvBin = (folder) => join(folder, process.platform === "win32" ? "Scripts" : "bin");

/** @param {string} folder */
export async function makeVenv(folder) {
  await ensurePrograms({ python3: "python3-venv" });
  await must("python3", ["-m", "venv", folder]);
}
