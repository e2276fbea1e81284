import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { plainText } from "@/server/core/plain-text";
import { isInside } from "@/server/tools/workspace/file-access";
import { digestOf, namesIn, statsOf } from "@/server/workspace/data-files";
import type { WorkspaceDeps } from "@/server/workspace/deps";
import { Git, GitError, NO_CONFIGURATION, nulSeparated, type GitSetting } from "./git";

/** The settings that say how files are stored. None names a program. */
const FILE_SETTINGS =
  /^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|attributesfile|sparsecheckout(cone)?|sharedrepository)$/;

/** The files of a git folder that say how working files are treated, or where history ends. None names a program. */
const LINKED_FILES = ["info/exclude", "info/attributes", "shallow"];

const FACTS = [
  "--show-object-format",
  "--path-format=absolute",
  "--git-dir",
  "--git-common-dir",
  "--show-toplevel",
  "--show-prefix",
];

type Facts = {
  format: string;
  /** The git folder of this working tree. */
  gitFolder: string;
  /** The git folder that all of the repository's working trees share. */
  commonFolder: string;
  top: string;
  /** The way from the top to the folder that was opened: empty, or with a slash at its end. */
  prefix: string;
};

type Deps = Pick<WorkspaceDeps, "settings" | "dataFolder">;

/** A person's repository, opened for one piece of work. */
export class Repository {
  /** Null if the folder is in no repository, or in one that ignores it. */
  static async at(folder: string, deps: Deps, signal?: AbortSignal): Promise<Repository | null> {
    const git = new Git({ cwd: folder, env: deps.settings.config.childEnv, settings: [], signal });
    const [printed, configured] = await Promise.all([
      git.text(["rev-parse", ...FACTS]).catch(nullIfNoRepository),
      settingsOf(git),
    ]);
    if (printed === null) return null;
    const [format = "", gitFolder = "", commonFolder = "", top = "", prefix = ""] = printed.split("\n");
    // A `core.worktree` that an agent has set could name any folder.
    if (resolve(top, prefix) !== folder) return null;
    if (prefix && (await git.ask(["check-ignore", "--quiet", "."])) !== null) return null;
    const facts = { format, gitFolder, commonFolder, top, prefix };
    return new Repository(facts, git.with({ cwd: top, env: { GIT_DIR: gitFolder } }), configured, deps);
  }

  private constructor(
    readonly facts: Facts,
    /** For refs and objects. It must not be given a command that reads or writes working files. */
    readonly git: Git,
    readonly configured: Map<string, string>,
    private readonly deps: Deps,
  ) {}

  /** The same repository, for work that must not be stopped halfway. */
  get unstoppable(): Repository {
    return new Repository(this.facts, this.git.unstoppable, this.configured, this.deps);
  }

  get objects(): string {
    return join(this.facts.commonFolder, "objects");
  }

  /** Where Git LFS keeps its objects. Null if the repository does not use it. */
  get lfsFolder(): string | null {
    const { configured, facts } = this;
    return configured.has("filter.lfs.clean")
      ? resolve(facts.commonFolder, configured.get("lfs.storage") ?? "lfs")
      : null;
  }

  get fileSettings(): GitSetting[] {
    return [...this.configured].filter(([key]) => FILE_SETTINGS.test(key));
  }

  /** Whose commits are made here. */
  get identity(): GitSetting[] {
    return [
      ["user.name", this.configured.get("user.name") || "Tiller"],
      ["user.email", this.configured.get("user.email") || "tiller@localhost"],
    ];
  }

  /**
   * A git for a working tree's files. It has the repository's objects and none of its configuration, so it runs no
   * filter but Git LFS, and no merge driver. `gitFolder` has that tree's index.
   */
  filesGit(top = this.facts.top, gitFolder = this.facts.gitFolder): Git {
    const places = { GIT_DIR: gitFolder, GIT_COMMON_DIR: this.standIn(), GIT_WORK_TREE: top };
    return this.git.with({
      cwd: top,
      env: { ...NO_CONFIGURATION, ...places, GIT_OBJECT_DIRECTORY: this.objects },
      settings: [...this.fileSettings, ...lfsSettings(this.lfsFolder)],
    });
  }

  /** A git for diffs. It sees no `.gitattributes`, with which an agent could have its changes shown as binary. */
  get objectsGit(): Git {
    const standIn = this.standIn();
    const env = { ...NO_CONFIGURATION, GIT_DIR: standIn, GIT_OBJECT_DIRECTORY: this.objects };
    return this.git.with({ cwd: standIn, env });
  }

  /** The commit that a ref or an id names. Null if there is none. */
  commitOf(name: string): Promise<string | null> {
    return this.git.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`]);
  }

  /** The tip of the branch of exactly this name. Null if there is none. */
  tipOf(branch: string): Promise<string | null> {
    return this.git.ask(["show-ref", "--verify", "--hash", `refs/heads/${branch}`]);
  }

  treeOf(commit: string): Promise<string> {
    return this.git.text(["rev-parse", `${commit}^{tree}`]);
  }

  /** Null if HEAD is detached. */
  async currentBranch(): Promise<string | null> {
    return (await this.git.ask(["symbolic-ref", "--quiet", "HEAD"]))?.replace("refs/heads/", "") ?? null;
  }

  /** The latest first. */
  async branches(): Promise<string[]> {
    const names = await this.git.text([
      "for-each-ref",
      "--sort=-committerdate",
      "--format=%(refname:strip=2)",
      "refs/heads",
    ]);
    return names.split("\n").filter(Boolean);
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return older === newer || (await this.git.ask(["merge-base", "--is-ancestor", older, newer])) !== null;
  }

  commit(tree: string, parents: string[], message: string): Promise<string> {
    const args = ["commit-tree", "--no-gpg-sign", tree, ...parents.flatMap((parent) => ["-p", parent])];
    return this.git.with({ settings: this.identity }).text(args, `${plainText(message).trim()}\n`);
  }

  /** Makes, moves or deletes a ref. It throws unless the ref is at `from`, where null stands for no such ref. */
  async moveRef(ref: string, from: string | null, to: string | null, reason: string): Promise<void> {
    const change = to ? [ref, to, from ?? ""] : ["-d", ref, from ?? ""];
    await this.git.unstoppable.with({ settings: this.identity }).text(["update-ref", "-m", reason, ...change]);
  }

  /** The repository's working trees, each with its commit and its branch. */
  async workingTrees(): Promise<{ top: string; head: string; branch: string | null }[]> {
    const blocks = (await this.git.text(["worktree", "list", "--porcelain", "-z"])).split("\0\0").filter(Boolean);
    return blocks.map((block) => {
      const field = (name: string) =>
        block
          .split("\0")
          .find((line) => line.startsWith(name))
          ?.slice(name.length);
      return { top: field("worktree ") ?? "", head: field("HEAD ") ?? "", branch: field("branch refs/heads/") ?? null };
    });
  }

  /** Whether some working tree is in the middle of a rebase or a bisect of this branch, and so does not list it. */
  isRewriting(branch: string): boolean {
    const { commonFolder } = this.facts;
    const linked = namesIn(join(commonFolder, "worktrees")).map((name) => join(commonFolder, "worktrees", name));
    return [commonFolder, ...linked]
      .flatMap((folder) =>
        ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"].map((name) => join(folder, name)),
      )
      .some(
        (file) => statsOf(file)?.isFile() && readFileSync(file, "utf8").trim().replace("refs/heads/", "") === branch,
      );
  }

  /** The paths that LFS stores, and those that need another filter. That may encrypt, so it must not be skipped. */
  async filtersOf(filesGit: Git, paths: string[]): Promise<{ lfs: Set<string>; needOther: string[] }> {
    const required = [...this.configured]
      .filter(([, value]) => /^(true|yes|on|1)$/i.test(value))
      .flatMap(([key]) => /^filter\.(.+)\.required$/.exec(key)?.[1] ?? []);
    if (paths.length === 0 || (required.length === 0 && !this.lfsFolder)) return { lfs: new Set(), needOther: [] };
    const answers = await filesGit.list(["check-attr", "-z", "--stdin", "filter"], nulSeparated(paths));
    const having = (fits: (filter: string) => boolean) => paths.filter((_, at) => fits(answers[at * 3 + 2] ?? ""));
    return {
      lfs: new Set(having((filter) => filter === "lfs" && this.lfsFolder !== null)),
      needOther: having((filter) => filter !== "lfs" && required.includes(filter)),
    };
  }

  /** The repository of a submodule, if the person has checked that out. */
  async submodule(path: string, signal?: AbortSignal): Promise<Repository | null> {
    const folder = join(this.facts.top, path);
    if (!existsSync(join(folder, ".git")) || !isInside(this.facts.top, realpathSync(folder))) return null;
    const found = await Repository.at(folder, this.deps, signal);
    return found?.facts.prefix === "" ? found : null;
  }

  /** A git folder with no configuration of note, which is given to git in place of the repository's own. */
  private standIn(): string {
    const { commonFolder, format } = this.facts;
    const folder = join(this.deps.dataFolder, "git", digestOf(`${format} ${commonFolder}`));
    if (existsSync(join(folder, "HEAD"))) return folder;
    for (const name of ["refs", "objects", "info"]) mkdirSync(join(folder, name), { recursive: true });
    for (const name of LINKED_FILES)
      if (!statsOf(join(folder, name))) symlinkSync(join(commonFolder, name), join(folder, name));
    writeFileSync(
      join(folder, "config"),
      `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${format}\n`,
    );
    writeFileSync(join(folder, "HEAD"), "ref: refs/heads/none\n");
    return folder;
  }
}

/** Any other failure has a cause that a person must hear of, such as a repository that belongs to another user. */
function nullIfNoRepository(error: unknown): null {
  if (error instanceof GitError && /not a git repository|must be run in a work tree/.test(error.message)) return null;
  throw error;
}

async function settingsOf(git: Git): Promise<Map<string, string>> {
  const entries = (await git.ask(["config", "--list", "--null"]))?.split("\0") ?? [];
  return new Map(
    entries.map((entry) => {
      const [key = "", value = "true"] = entry.split("\n");
      return [key, value];
    }),
  );
}

/**
 * The settings for Git LFS, which uses only the objects that the repository already has. An agent can write
 * `.lfsconfig`, so no address is taken from it.
 */
export function lfsSettings(storage: string | null): GitSetting[] {
  if (!storage) return [];
  return [
    ["filter.lfs.process", "git-lfs filter-process"],
    ["filter.lfs.required", "true"],
    ["lfs.storage", storage],
    ["lfs.url", "file:///dev/null"],
    ["lfs.skipDownloadErrors", "true"],
  ];
}
