import { mkdir, rm, symlink } from "node:fs/promises";
import { join, resolve } from "node:path";
import { execa } from "execa";

// Git runs outside the sandbox here, and a repository's configuration can name programs. An agent may have written
// that configuration, or the script that it names. So a command either reads no file of a worktree, and has its few
// ways of starting a program turned off, or it reads files and never sees that configuration.

type GitSetting = [key: string, value: string];

/** Runs one git command, and gives what it printed. */
export type Git = (args: string[], input?: string) => Promise<string>;

const ALWAYS: GitSetting[] = [
  ["core.hooksPath", "/dev/null"],
  ["hook.reference-transaction.enabled", "false"],
  ["core.fsmonitor", "false"],
  ["core.splitIndex", "false"],
  // A path of any bytes is then one line of ASCII, which git also takes as input.
  ["core.quotePath", "true"],
  ["safe.bareRepository", "explicit"],
  ["user.name", "Tiller"],
  ["user.email", "tiller@localhost"],
];

/** The settings that say how files are stored. None names a program. */
const FILE_SETTINGS =
  /^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|attributesfile|sparsecheckout(cone)?|sharedrepository)$/;

/** For refs, objects and the list of worktrees. It must not be given a command that reads or writes a worktree's files. */
export function gitIn(cwd: string, env: Record<string, string>, settings: GitSetting[] = []): Git {
  const flags = [...settings, ...ALWAYS].flatMap(([key, value]) => ["-c", `${key}=${value}`]);
  // With no protocol allowed, a missing object starts no fetch, and so no program that a remote names.
  const options = { cwd, env: { ...env, GIT_ALLOW_PROTOCOL: "" }, extendEnv: false, timeout: 300_000 };
  return async (args, input = "") => {
    const result = await execa("git", [...flags, ...args], { ...options, input, reject: false });
    if (result.failed) throw new Error(result.stderr || result.shortMessage);
    return result.stdout;
  };
}

/**
 * Calls `work` with a git for the files of a worktree. That git has the worktree's index and the repository's objects,
 * but a git folder of its own, so it knows no refs and runs no filter but Git LFS. `requiredFilters` are the
 * repository's other filters that must not be skipped.
 */
export async function withFilesOf<T>(
  root: string,
  env: Record<string, string>,
  work: (git: Git, requiredFilters: string[]) => Promise<T>,
): Promise<T> {
  const repository = gitIn(root, env);
  const facts = ["--show-object-format", "--path-format=absolute", "--git-dir", "--git-common-dir"];
  const [format = "", own = "", common = ""] = (await repository(["rev-parse", ...facts])).split("\n");
  const configured = await settingsOf(repository);
  const settings = [...configured].filter(([key]) => FILE_SETTINGS.test(key));
  if (configured.has("filter.lfs.clean")) settings.push(...lfsSettings(common, configured.get("lfs.storage")));

  // Beside the worktree, where no agent can write.
  const folder = `${root}.git`;
  await rm(folder, { recursive: true, force: true });
  await mkdir(join(folder, "info"), { recursive: true });
  try {
    const isolatedEnv = { ...env, GIT_DIR: folder, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
    await gitIn(folder, isolatedEnv)(["init", "--bare", "--template=", `--object-format=${format}`]);
    await symlink(join(common, "info/exclude"), join(folder, "info/exclude"));
    await symlink(join(common, "info/attributes"), join(folder, "info/attributes"));
    await symlink(join(own, "info/sparse-checkout"), join(folder, "info/sparse-checkout"));
    const places = {
      GIT_WORK_TREE: root,
      GIT_INDEX_FILE: join(own, "index"),
      GIT_OBJECT_DIRECTORY: join(common, "objects"),
    };
    return await work(gitIn(root, { ...isolatedEnv, ...places }, settings), requiredFiltersIn(configured));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function settingsOf(repository: Git): Promise<Map<string, string>> {
  const entries = (await repository(["config", "--list", "--null"])).split("\0");
  return new Map(
    entries.map((entry) => {
      const [key = "", value = "true"] = entry.split("\n");
      return [key, value];
    }),
  );
}

function requiredFiltersIn(configured: Map<string, string>): string[] {
  return [...configured]
    .filter(([key, value]) => key !== "filter.lfs.required" && /^(true|yes|on|1)$/i.test(value))
    .flatMap(([key]) => /^filter\.(.+)\.required$/.exec(key)?.[1] ?? []);
}

/**
 * The settings for Git LFS, which uses only the objects that the repository already has. An agent can write
 * `.lfsconfig`, so no address is taken from it.
 */
function lfsSettings(common: string, storage = "lfs"): GitSetting[] {
  return [
    ["filter.lfs.process", "git-lfs filter-process"],
    ["filter.lfs.required", "true"],
    ["lfs.storage", resolve(common, storage)],
    ["lfs.url", "file:///dev/null"],
    ["lfs.skipDownloadErrors", "true"],
  ];
}
