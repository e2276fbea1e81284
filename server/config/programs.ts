import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, sep } from "node:path";
import { fileURLToPath } from "node:url";

// What Tiller runs outside the sandbox must not be something that an agent can write.

/** Tiller's own package, in which the bundle that runs is one folder down. */
export const PACKAGE_FOLDER = dirname(import.meta.dirname);

const SYSTEM_PATH = ["/usr/bin", "/bin"];

/**
 * The folder of this Node. It also has npx and what npm installs globally, which need `node` on the PATH. With nvm, it
 * is in the home folder.
 */
const NODE_FOLDER = dirname(process.execPath);

/**
 * The PATH without the folders that an agent can fill: relative ones, and those in a workspace, such as the
 * node_modules/.bin that npm adds. Node's own folder stays, since `programFiles` keeps agents from it.
 * It is never empty, since an empty PATH means the current folder.
 */
export function trustedPath(path: string, workspaces: string[]): string {
  const trusted = path
    .split(delimiter)
    .filter(isAbsolute)
    .flatMap((folder) => {
      if (!passesThrough(workspaces, folder)) return folder;
      return existsSync(folder) && realpathSync.native(folder) === NODE_FOLDER ? NODE_FOLDER : [];
    });
  return (trusted.length > 0 ? trusted : SYSTEM_PATH).join(delimiter);
}

/**
 * Whether a path, or any folder above it, is in a workspace. An agent could create a missing folder there, or point a
 * link elsewhere.
 */
function passesThrough(workspaces: string[], path: string): boolean {
  const real = existsSync(path) ? join(realpathSync.native(path), sep) : "";
  if (workspaces.some((workspace) => real.startsWith(join(workspace, sep)))) return true;
  return dirname(path) !== path && passesThrough(workspaces, dirname(path));
}

export const notFound = (command: string): string =>
  `the command ${command} was not found. Install it, or give its full path in tiller.yaml: Tiller does not search the folders of the PATH that are inside a workspace.`;

/** The real paths of Tiller's own code, which it loads and starts while it runs, of its Node, and of these other programs. */
export function programFiles(trusted: string, others: string[]): string[] {
  const node = trusted.split(delimiter).includes(NODE_FOLDER) ? NODE_FOLDER : process.execPath;
  const bundle = import.meta.dirname;
  const beside = ["bin", ".next", "node_modules"].map((name) => join(PACKAGE_FOLDER, name));
  // As a project's dependency, Tiller shares that project's node_modules.
  const ripgrep = fileURLToPath(import.meta.resolve("@vscode/ripgrep"));
  const packages = ripgrep.replace(/(?<=[\\/]node_modules)[\\/].*/, "");
  const paths = [node, bundle, ...beside, packages, ...others];
  return [...new Set(paths.filter(existsSync).map((path) => realpathSync.native(path)))];
}
