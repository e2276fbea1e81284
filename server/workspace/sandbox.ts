import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { SandboxAdditions } from "@/server/tools/shell/sandbox-paths";
import { AUTORUN_OUTSIDE_GIT } from "@/server/tools/workspace/autorun";
import { configText } from "./checkouts/clone";
import { digestOf } from "./data-files";
import { Git, type GitSetting } from "./git/git";
import type { Parts } from "./parts";

/** `git add` is to skip Tiller's own files, and key files: the sandbox covers those with devices, on which it fails. */
const COVERED = [
  ".env*",
  "!.env*.example",
  "!.env*.sample",
  "!.env*.template",
  "!.env*.dist",
  "tiller.yaml",
  ".claude/agents",
];

/** The variable that tells each package manager where to keep its downloads, and its folder in the package cache. */
const CACHE_VARIABLES = {
  XDG_CACHE_HOME: "",
  npm_config_cache: "npm",
  pnpm_config_store_dir: "pnpm",
  YARN_CACHE_FOLDER: "yarn",
  YARN_GLOBAL_FOLDER: "yarn-global",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  GOMODCACHE: "go-modules",
  GOCACHE: "go-build",
  CARGO_HOME: "cargo",
};

export const packageCachesIn = (dataFolder: string): string => join(dataFolder, "package-cache");

/** What a sandboxed command needs in a folder for git to work, and in a checkout for installing packages. */
export async function sandboxAdditions(parts: Parts, folder: string): Promise<Omit<SandboxAdditions, "tmp">> {
  const checkout = parts.checkouts.around(folder);
  const ignored = [...COVERED, ...(checkout ? [] : await placeholderPatternsIn(folder))];
  const settingsFolder = await writeGitSettings(parts, checkout?.record.workspace ?? folder, ignored);
  const env = { GIT_CONFIG_GLOBAL: join(settingsFolder, "config") };
  if (!checkout) return { top: folder, read: [settingsFolder], env };

  const { top, record } = checkout;
  const cache = join(packageCachesIn(parts.deps.dataFolder), digestOf(record.workspace));
  mkdirSync(cache, { recursive: true });
  // Git gave real paths. If one is a link now, a task in the workspace may have pointed it anywhere.
  const borrowed = record.borrows.filter((path) => existsSync(path) && realpathSync(path) === path);
  return {
    top,
    read: [settingsFolder, ...borrowed],
    env,
    checkout: {
      cache,
      cacheEnv: Object.fromEntries(Object.entries(CACHE_VARIABLES).map(([name, path]) => [name, join(cache, path)])),
      submodules: record.submodules.map(({ path }) => join(top, path)),
    },
  };
}

/** `git clean` and `git stash -u` fail on a placeholder, which they cannot delete, unless git ignores it. */
async function placeholderPatternsIn(folder: string): Promise<string[]> {
  const patterns: string[] = [];
  for (const path of AUTORUN_OUTSIDE_GIT) {
    const names = await readdir(join(folder, path)).catch(() => []);
    if (names.length === 0) patterns.push(`/${path}/`);
  }
  return patterns;
}

/** The user's own git settings are hidden in the sandbox. This gives git there their name and their global ignores. */
async function writeGitSettings({ deps }: Parts, workspace: string, alsoIgnored: string[]): Promise<string> {
  const { childEnv } = deps.settings.config;
  const git = new Git({ cwd: workspace, env: childEnv, settings: [] });
  const args = [
    "config",
    "--global",
    "--includes",
    "--path",
    "--null",
    "--get-regexp",
    "^(user\\.(name|email)|core\\.excludesfile)$",
  ];
  const printed = await git.ask(args).catch(() => null);
  const own = new Map((printed?.split("\0") ?? []).filter(Boolean).map((entry) => entry.split("\n") as GitSetting));
  const ignores = await readFile(
    own.get("core.excludesfile") ?? join(childEnv.HOME ?? "/", ".config/git/ignore"),
    "utf8",
  ).catch(() => "");

  const excludes = [ignores, ...alsoIgnored].join("\n");
  const folder = join(deps.dataFolder, "shell/settings", digestOf(JSON.stringify([[...own], excludes])));
  if (existsSync(join(folder, "config"))) return folder;
  mkdirSync(folder, { recursive: true });
  // The folder shows inside the workspace when the data folder is there, so it ignores itself.
  await writeFileAtomic(join(folder, ".gitignore"), "*\n");
  await writeFileAtomic(join(folder, "excludes"), excludes);
  own.set("core.excludesfile", join(folder, "excludes"));
  await writeFileAtomic(join(folder, "config"), configText([...own]));
  return folder;
}
