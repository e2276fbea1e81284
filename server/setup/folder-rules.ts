import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, sep } from "node:path";
import { fullPath, type Config } from "@/server/config/load";
import { PACKAGE_FOLDER } from "@/server/config/programs";
import { parse } from "@/server/core/inputs";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { SingleLine } from "@/server/core/setup-changes";
import { isInside } from "@/server/tools/workspace/file-access";
import { realIfAny, targetOf } from "./config-file";

/** Nothing in these is a project, except under `src`. */
const SYSTEM =
  /^(\/private)?\/(bin|boot|dev|etc|lib\w*|nix|proc|run|sbin|sys|usr(?!(\/local)?\/src\/)|var\/(lib|log|run|spool)|Library|System)(\/|$)/;

/** These hold the folders of many programs or people. */
const SHARED = /^(\/private)?\/(media|mnt|opt|root|srv|tmp|var|var\/tmp|Applications|Volumes|(home|Users)(\/[^/]+)?)$/;

/** Why agents should not be given a folder, or null. */
function dangerOf(folder: string, config: Config, dataFolder: string): string | null {
  const home = realIfAny(homedir());
  if (isInside(folder, home)) return "it holds your home folder, with your keys and your programs’ settings";
  if (SYSTEM.test(folder) || SHARED.test(folder) || isInside(join(home, "Library"), folder))
    return "it belongs to the system, or to other people too";
  if (isInside(folder, dataFolder) || isInside(dataFolder, folder)) return "Tiller keeps its data there";
  if (
    [config.file, config.envFile].some(
      (file) => isInside(folder, realIfAny(dirname(file))) || isInside(folder, targetOf(file)),
    )
  )
    return "it holds Tiller’s configuration and keys";
  if (isInside(folder, PACKAGE_FOLDER) || isInside(PACKAGE_FOLDER, folder)) return "Tiller’s own code is there";
  const isOnPath = config.childEnv.PATH.split(delimiter).some((each) => realIfAny(each) === folder);
  if (isOnPath || config.programFiles.some((program) => isInside(folder, program) || isInside(program, folder)))
    return "it holds programs that run outside the sandbox";
  // What agents are kept from, such as .git and .env, is known by its name below a workspace, and not above it.
  if (folder.split(sep).some((name) => name.startsWith(".")))
    return "it is in a hidden folder, where programs keep their keys and settings";
  return null;
}

/** The real path of a folder that may become a workspace through the dashboard. */
export function workspaceFolder(typed: string, config: Config, dataFolder: string): Result<string> {
  if (!isAbsolute(typed) && !/^~(\/|$)/.test(typed))
    return refuse("invalid_input", "Give the folder’s full path, such as ~/code/shop.");
  const full = fullPath("/", typed);
  try {
    if (!statSync(full).isDirectory()) return refuse("invalid_input", `${full} is a file, and not a folder.`);
    accessSync(full, constants.R_OK | constants.X_OK);
  } catch (error) {
    const isDenied = (error as NodeJS.ErrnoException).code === "EACCES";
    return refuse(
      "invalid_input",
      isDenied ? `Tiller may not read ${full}.` : `There is no folder ${full} on the machine that Tiller runs on.`,
    );
  }
  const folder = realpathSync.native(full);
  if (config.workspaces.includes(folder)) return refuse("conflict", `${folder} is a workspace already.`);
  // A link can lead to a name that could not have been typed.
  const written = parse(SingleLine, folder);
  if (written.error) return refuse("invalid_input", `The folder’s real path ${written.error.message}.`);
  const danger = dangerOf(folder, config, dataFolder);
  return danger
    ? refuse(
        "invalid_input",
        `${folder} cannot be added here: ${danger}. Choose one project’s folder, or list this one in tiller.yaml by hand.`,
      )
    : accept(folder);
}
