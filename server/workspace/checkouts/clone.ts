import { hash, randomUUID } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isEnvFileName, realPathOf } from "@/server/tools/workspace/file-access";
import { statsOf } from "@/server/workspace/data-files";
import type { Git, GitSetting } from "@/server/workspace/git/git";
import type { Repository } from "@/server/workspace/git/repository";
import { readIndex, updateIndex, withScratchIndex } from "@/server/workspace/git/trees";
import { CloneReader, type Head } from "./clone-reader";

// A checkout's `.git` is the agent's: it can put any configuration, hook or link there. So no git command is ever run
// on it. Its refs, index and objects are read as plain data, and what Tiller changes there, it writes as plain files.

const LFS_FILTER: GitSetting[] = [
  ["filter.lfs.clean", "git-lfs clean -- %f"],
  ["filter.lfs.smudge", "git-lfs smudge -- %f"],
  ["filter.lfs.process", "git-lfs filter-process"],
  ["filter.lfs.required", "true"],
];

export class Clone extends CloneReader {
  constructor(
    top: string,
    private readonly repository: Repository,
  ) {
    super(top);
  }

  /** Makes the git folder, on a branch or else detached. `refs` is the text of `packed-refs`. */
  async create(commit: string, branch: string | null, refs: string, more: GitSetting[] = []): Promise<void> {
    const { facts, fileSettings, identity, lfsFolder, objects, configured } = this.repository;
    const isPartial = [...configured.keys()].some((key) =>
      /^(remote\..+\.promisor|extensions\.partialclone)$/.test(key),
    );
    const settings: GitSetting[] = [
      ["core.repositoryformatversion", "1"],
      ["extensions.objectformat", facts.format],
      ...fileSettings.filter(([key]) => !key.endsWith("file")),
      ...identity,
      // Tidying would copy or drop objects behind the agent's back, and leave a process running.
      ["gc.auto", "0"],
      ["maintenance.auto", "false"],
      ...(lfsFolder ? LFS_FILTER : []),
      ...(isPartial ? [["remote.origin.promisor", "true"] as GitSetting] : []),
      ...more,
    ];
    rmSync(this.folder, { recursive: true, force: true });
    for (const name of ["refs/heads", "refs/tags", "objects/pack", "hooks"])
      mkdirSync(join(this.folder, name), { recursive: true });
    await this.write("config", configText(settings));
    await this.write("objects/info/alternates", `${objects}\n`);
    await this.write("packed-refs", refs);
    const copied = {
      "info/exclude": facts.commonFolder,
      shallow: facts.commonFolder,
      "info/sparse-checkout": facts.gitFolder,
    };
    for (const [name, from] of Object.entries(copied))
      if (statsOf(join(from, name))?.isFile()) await this.write(name, readFileSync(join(from, name)));
    if (branch) await this.write(`refs/heads/${branch}`, `${commit}\n`);
    await this.write("HEAD", branch ? `ref: refs/heads/${branch}\n` : `${commit}\n`);
  }

  /** The paths that the agent's index says are left out of the working tree. `git` is Tiller's own. */
  async absentPaths(git: Git): Promise<Set<string>> {
    const entries = await this.fromIndex(git, readIndex);
    return new Set([...(entries ?? [])].flatMap(([path, { absent }]) => (absent ? path : [])));
  }

  /** The paths that the agent's index says are in conflict. */
  async unmergedPaths(git: Git): Promise<string[]> {
    const lines = await this.fromIndex(git, (reader) => reader.list(["ls-files", "--unmerged", "-z"]));
    return [...new Set(lines?.map((line) => line.slice(line.indexOf("\t") + 1)))];
  }

  /** A git that sees the agent's objects beside the repository's. It throws if those could lead anywhere else. */
  withObjects(git: Git): Git {
    const objects = join(this.folder, "objects");
    const borrowed = this.text("objects/info/alternates");
    const isPlain =
      this.exists &&
      statsOf(objects)?.isDirectory() &&
      readdirSync(objects, { recursive: true, withFileTypes: true }).every(
        (entry) => entry.isFile() || entry.isDirectory(),
      );
    if (!isPlain || (borrowed !== "" && borrowed !== this.repository.objects))
      throw new Error("Its git folder has links, or borrows from another repository.");
    return git.with({
      env: { GIT_OBJECT_DIRECTORY: objects, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(this.repository.objects) },
    });
  }

  /** Copies commits, and all that they need, into the person's repository. Git checks each object on the way. */
  async exportCommits(commits: string[], known: string[], scratchFolder: string): Promise<void> {
    const { git, objectsGit } = this.repository;
    const pack = join(scratchFolder, "commits.pack");
    const input = [...commits, "--not", ...known, ""].join("\n");
    try {
      const args = ["pack-objects", "--revs", "--local", "--stdout", "--quiet"];
      await this.withObjects(objectsGit).bytes(args, { input, outputFile: pack });
      await git.bytes(["index-pack", "--stdin", "--fsck-objects"], { inputFile: pack });
    } finally {
      rmSync(pack, { force: true });
    }
    this.exportLfsObjects();
  }

  /**
   * Gives the clone its own copy of a commit that Tiller made, and of all that it adds to the `known` ones. A borrowed
   * commit would vanish once the person's repository has no branch with it, and is pruned.
   */
  async importCommit(commit: string, known: string[], scratchFolder: string): Promise<void> {
    const { objectsGit, objects } = this.repository;
    if (!this.text("objects/info/alternates")) await this.write("objects/info/alternates", `${objects}\n`);
    const stem = join(scratchFolder, "commits");
    try {
      const input = [commit, "--not", ...known, ""].join("\n");
      await objectsGit.bytes(["pack-objects", "--revs", "--stdout", "--quiet"], { input, outputFile: `${stem}.pack` });
      const name = `objects/pack/pack-${await objectsGit.text(["index-pack", "--no-rev-index", `${stem}.pack`])}`;
      // Without this file, the agent's `git gc` would drop whatever it can also borrow.
      await this.write(`${name}.keep`, "");
      for (const suffix of [".pack", ".idx"]) renameSync(stem + suffix, await this.pathToWrite(name + suffix));
    } finally {
      for (const suffix of [".pack", ".idx"]) rmSync(stem + suffix, { force: true });
    }
  }

  /** Does what a commit would: moves HEAD's branch, or a detached HEAD, and ends a merge that is under way. */
  async moveHead({ headRef }: Pick<Head, "headRef">, commit: string): Promise<void> {
    await this.write(headRef ?? "HEAD", `${commit}\n`);
    this.endMerge();
  }

  /** Puts HEAD back as it was, and ends a rebase that is under way. It changes no working file. */
  async resetHead({ head, headRef, mergeHeads }: Head & { head: string }): Promise<void> {
    await this.moveHead({ headRef }, head);
    if (headRef) await this.write("HEAD", `ref: ${headRef}\n`);
    for (const name of ["rebase-merge", "rebase-apply"])
      rmSync(join(this.folder, name), { recursive: true, force: true });
    if (mergeHeads.length > 0) await this.write("MERGE_HEAD", `${mergeHeads.join("\n")}\n`);
  }

  /** Replaces the stash with these entries. No commit is deleted. */
  async writeStash(entries: string[]): Promise<void> {
    const ids = entries.map((entry) => entry.replace(/ .*/s, ""));
    for (const id of ids)
      if ((await this.withObjects(this.repository.git).ask(["cat-file", "-e", id])) === null)
        throw new Error("Git has pruned one of its entries.");
    const latest = ids.at(-1);
    if (!latest) {
      for (const name of ["refs/stash", "logs/refs/stash"]) rmSync(await this.pathToWrite(name), { force: true });
      return;
    }
    const lines = entries.map((entry, place) => `${ids[place - 1] ?? "0".repeat(latest.length)} ${entry}\n`);
    await this.write("logs/refs/stash", lines.join(""));
    await this.write("refs/stash", `${latest}\n`);
  }

  /** Has git forget a merge, a cherry-pick or a revert that is under way. It changes no working file. */
  endMerge(): void {
    if (!this.exists) return;
    for (const name of ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "CHERRY_PICK_HEAD", "REVERT_HEAD"])
      rmSync(join(this.folder, name), { force: true });
  }

  /** Gives the clone a copy of Tiller's own index. */
  async copyIndex(git: Git, indexFile: string): Promise<void> {
    // The sandbox hides key files, and git fails on a tracked one unless it is told not to look.
    const keyFiles = (await git.list(["ls-files", "-z", "--", ":(icase)*.env*"])).filter((path) =>
      path.split("/").some(isEnvFileName),
    );
    if (keyFiles.length === 0) return this.write("index", readFileSync(indexFile));
    await withScratchIndex(git, async (scratch, file) => {
      copyFileSync(indexFile, file);
      await updateIndex(scratch, ["--skip-worktree"], keyFiles);
      await this.write("index", readFileSync(file));
    });
  }

  /** Replaces a file of the git folder. */
  async write(name: string, content: string | Buffer): Promise<void> {
    const file = await this.pathToWrite(name);
    const temporary = join(this.folder, `tiller-${randomUUID()}`);
    writeFileSync(temporary, content, { flag: "wx", flush: true });
    renameSync(temporary, file);
  }

  /** Makes the folder for a file of the git folder. It throws if a link would take the file elsewhere. */
  private async pathToWrite(name: string): Promise<string> {
    const file = join(this.folder, name);
    const folder = dirname(file);
    if ((await realPathOf(folder)) !== folder) throw new Error(`${folder} is a link.`);
    mkdirSync(folder, { recursive: true });
    return file;
  }

  /** Null if the agent's index is missing or cannot be read. */
  private async fromIndex<T>(git: Git, read: (git: Git) => Promise<T>): Promise<T | null> {
    const file = join(this.folder, "index");
    if (!this.exists || !statsOf(file)?.isFile()) return null;
    return read(git.with({ env: { GIT_INDEX_FILE: file } })).catch(() => null);
  }

  private exportLfsObjects(): void {
    const { lfsFolder } = this.repository;
    if (!lfsFolder) return;
    for (const file of this.filesUnder("lfs/objects")) {
      const id = basename(file);
      const target = join(lfsFolder, "objects", id.slice(0, 2), id.slice(2, 4), id);
      if (statsOf(target)) continue;
      const bytes = readFileSync(join(this.folder, file));
      if (hash("sha256", bytes) !== id) continue;
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(`${target}.tiller`, bytes, { flush: true });
      renameSync(`${target}.tiller`, target);
    }
  }
}

export const configText = (settings: GitSetting[]): string => settings.map(configLines).join("");

function configLines([key, value]: GitSetting): string {
  const [section, ...rest] = key.split(".");
  const name = rest.pop();
  const quoted = (text: string) => `"${text.replaceAll(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return `[${section}${rest.length > 0 ? ` ${quoted(rest.join("."))}` : ""}]\n\t${name} = ${quoted(value)}\n`;
}
