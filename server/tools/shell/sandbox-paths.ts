import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { rgPath } from "@vscode/ripgrep";
import { execa } from "execa";
import type { Config } from "@/server/config/load";
import { AUTORUN } from "@/server/tools/workspace/autorun";
import { isInside, isEnvFileName, type FileAccess } from "@/server/tools/workspace/file-access";
import type { SandboxAdditions, SandboxPaths } from "./protocol";

/** What programs need in order to run. The rest of the machine, the home folder included, is hidden. */
const SYSTEM = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/etc",
  "/opt",
  "/nix",
  "/System",
  "/Library",
  "/private/etc",
  "/private/var/select",
];
const SYSTEM_SECRETS = ["/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private"];

const sandboxPackage = () => resolve(fileURLToPath(import.meta.resolve("@anthropic-ai/sandbox-runtime")), "../..");

/** The paths that a sandboxed command may read and write. It is kept from the same files as the file tools are. */
export async function sandboxPathsFor(
  workspace: string,
  fileAccess: FileAccess,
  config: Config,
  signal: AbortSignal,
  additions: Omit<SandboxAdditions, "env"> = { top: workspace, read: [], write: [] },
): Promise<SandboxPaths> {
  const { top } = additions;
  const programs = programFolders(workspace, config);
  const { keyFiles, repositories } = await findEnvFilesAndRepositories(top, signal);
  const autorun = [workspace, ...repositories].flatMap((folder) => AUTORUN.map((name) => join(folder, name)));
  const hide = [fileAccess.dataFolder, config.envFile, ...SYSTEM_SECRETS, ...keyFiles].filter(existsSync);
  // All of a checkout is writable, since a rebase or an install in one of its subfolders changes files above that.
  const write = [top, ...additions.write];
  const read = [...SYSTEM, ...programs, sandboxPackage(), ...config.sandbox.read, ...additions.read, ...write];
  const existing = [...autorun, ...keyFiles].filter(existsSync);
  const protect = [...fileAccess.protectedPaths(workspace), ...existing].filter((path) =>
    write.some((folder) => isInside(folder, path)),
  );
  return { read: [...new Set(read)].filter(existsSync), hide, write, protect };
}

/** The folders on the PATH, and the libraries beside them. */
function programFolders(workspace: string, { commandPath, childEnv, workspaces }: Config): string[] {
  const trusted = childEnv.PATH.split(delimiter);
  // An agent can turn one of a workspace's folders into a link to anywhere.
  const staysInWorkspace = (path: string) =>
    existsSync(path) && workspaces.some((each) => isInside(each, realpathSync(path)));
  return commandPath
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !isInside(folder, workspace) && !isInside(folder, childEnv.HOME ?? "/"))
    .flatMap((folder) => {
      const siblings = ["bin", "lib", "libexec", "include"].map((name) => join(folder, "..", name));
      const needed = basename(folder) === "bin" ? siblings : [folder];
      return trusted.includes(folder) ? needed : needed.filter(staysInWorkspace);
    });
}

/** Finds the key files and the git repositories at any depth, ignored ones too. */
async function findEnvFilesAndRepositories(workspace: string, cancelSignal?: AbortSignal) {
  const globs = [".env*", "**/.env*/**", "**/.git/HEAD", "!**/.git/objects", "!node_modules"].map(
    (glob) => `--iglob=${glob}`,
  );
  const args = ["--no-config", "--files", "--null", "--hidden", "--no-ignore", ...globs];
  const { stdout, exitCode, shortMessage } = await execa(rgPath, args, {
    cwd: workspace,
    extendEnv: false,
    stdin: "ignore",
    reject: false,
    cancelSignal,
  });
  // 1 means that nothing was found, and 2 a folder that this user cannot read, and so neither can the command.
  if (exitCode === undefined) throw new Error(shortMessage);
  const keyFiles = new Set<string>();
  const repositories = new Set<string>();
  for (const path of stdout.split("\0").filter(Boolean)) {
    const parts = path.split(sep);
    const at = parts.findIndex(isEnvFileName);
    if (at >= 0) keyFiles.add(join(workspace, ...parts.slice(0, at + 1)));
    else if (parts.at(-2)?.toLowerCase() === ".git") repositories.add(join(workspace, ...parts.slice(0, -2)));
  }
  // ripgrep lists no links, and a key file is often one.
  for (const name of readdirSync(workspace)) if (isEnvFileName(name)) keyFiles.add(join(workspace, name));
  const hidden = [...keyFiles].filter(existsSync).map((path) => realpathSync(path));
  return { keyFiles: hidden, repositories: [...repositories] };
}
