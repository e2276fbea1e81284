import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { rgPath } from "@vscode/ripgrep";
import { execa } from "execa";
import type { Config } from "@/server/config/load";
import { AUTORUN, AUTORUN_OUTSIDE_GIT } from "@/server/tools/workspace/autorun";
import { isInside, isEnvFileName, type FileAccess } from "@/server/tools/workspace/file-access";
import { certificatesOf } from "./command-env";
import type { SandboxPaths } from "./protocol";

/** What programs need in order to run. The rest of the machine, the home folder included, is hidden. */
const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix"];
const SYSTEM_SECRETS = ["/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private"];

const sandboxPackage = () => resolve(fileURLToPath(import.meta.resolve("@anthropic-ai/sandbox-runtime")), "../..");

/** Each costs a few mounts, of which a sandbox can have about 3,000. In deeper ones, only what exists is protected. */
const REPOSITORIES_WITH_PLACEHOLDERS = 30;

/** What a command may write besides its `/tmp`. Only a person's `.git` counts as git here, and not a checkout's. */
export type MayWrite = "nothing" | "files" | "filesAndGit";

/** What a task's commands need besides their folder. `top` is the folder, or the checkout that it is part of. */
export type SandboxAdditions = {
  top: string;
  tmp: string;
  read: string[];
  env: Record<string, string>;
  /** Set in a checkout: its package cache, the variables that point to that, and the folders of its submodules. */
  checkout?: { cache: string; cacheEnv: Record<string, string>; submodules: string[] };
};

type Place = {
  workspace: string;
  fileAccess: FileAccess;
  config: Config;
  additions: SandboxAdditions;
  mayWrite: MayWrite;
};

/** The paths that a sandboxed command may read and write. It is kept from the same files as the file tools are. */
export async function sandboxPathsFor(place: Place, signal: AbortSignal): Promise<SandboxPaths> {
  const { workspace, fileAccess, config, additions, mayWrite } = place;
  const { top, checkout } = additions;
  const { keyFiles, repositories } = await findEnvFilesAndRepositories(top, signal);
  // The key file beside the configuration is listed even if it is missing, since its placeholder can be written to.
  const hide = [...[fileAccess.dataFolder, ...SYSTEM_SECRETS, ...keyFiles].filter(existsSync), config.envFile];
  // All of a checkout is writable, since a rebase or an install in one of its subfolders changes files above that.
  const write = mayWrite === "nothing" ? [] : [top, ...(checkout ? [checkout.cache] : [])];
  const tools = [...SYSTEM, ...programFolders(workspace, config), sandboxPackage(), ...config.sandbox.read];
  const read = [...tools, ...Object.values(certificatesOf(config)), ...additions.read, top, ...write];
  // Any other repository in a checkout was made by a command, which could write all of it then.
  const guarded = checkout ? [top, ...checkout.submodules] : repositories.toSorted((a, b) => a.length - b.length);
  const projects = [...new Set([workspace, ...guarded])];
  const autorun = projects.flatMap((project, index) => {
    const paths = autorunPathsIn(project, !checkout && mayWrite === "files");
    return checkout || index > REPOSITORIES_WITH_PLACEHOLDERS ? paths.filter(existsSync) : paths;
  });
  const protect = [...fileAccess.protectedPaths(workspace), ...autorun, ...keyFiles].filter((path) =>
    write.some((folder) => isInside(folder, path)),
  );
  return { read: [...new Set(read)].filter(existsSync), hide, write, protect };
}

/** What other programs run by themselves in a project, whether or not it exists. */
function autorunPathsIn(project: string, withAllOfGit: boolean): string[] {
  const git = join(project, ".git");
  const outsideGit = AUTORUN_OUTSIDE_GIT.map((name) => join(project, name));
  // A file of that name says where the repository is, and so which hooks run.
  if (withAllOfGit || statSync(git, { throwIfNoEntry: false })?.isFile()) return [git, ...outsideGit];
  // A command that may write git's files may also make a repository.
  if (!existsSync(join(git, "HEAD"))) return outsideGit;
  // git fails if its configuration is a folder.
  return AUTORUN.map((name) => join(project, name)).filter((path) => path !== join(git, "config") || existsSync(path));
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
export async function findEnvFilesAndRepositories(workspace: string, cancelSignal?: AbortSignal) {
  const globs = [".env*", "**/.env*/**", ".git", "**/.git/HEAD", "!**/.git/objects", "!node_modules"].map(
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
    else if (parts.at(-1)?.toLowerCase() === ".git") repositories.add(join(workspace, ...parts.slice(0, -1)));
    else if (parts.at(-2)?.toLowerCase() === ".git") repositories.add(join(workspace, ...parts.slice(0, -2)));
  }
  // ripgrep lists no links, and a key file is often one.
  for (const name of readdirSync(workspace)) if (isEnvFileName(name)) keyFiles.add(join(workspace, name));
  const hidden = [...keyFiles].filter(existsSync).map((path) => realpathSync(path));
  return { keyFiles: hidden, repositories: [...repositories] };
}
