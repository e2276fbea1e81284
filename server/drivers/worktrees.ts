import { existsSync, mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import { Mutex } from "async-mutex";
import type { Settings } from "@/server/config/settings";
import type { DriverCommand } from "@/server/core/commands";
import { plainText } from "@/server/core/plain-text";
import type { RunTask } from "@/server/core/ports";
import { mustCloseWorktree } from "@/server/core/readiness";
import { errorText } from "@/server/core/refusal";
import { folderOf, type TaskState } from "@/server/core/state";
import type { Worktree } from "@/server/core/vocabulary";
import { isInside, realPathOf } from "@/server/tools/workspace/file-access";
import { checkOutFiles, commitFiles } from "./git/files";
import { gitIn, type Git } from "./git/git";

/** Gives an isolated task a git worktree while it is live, and a branch afterwards if it changed anything. */
export class Worktrees {
  /** Git's own locks make a second command fail, not wait. */
  private readonly mutex = new Mutex();

  constructor(
    private readonly home: string,
    private readonly settings: Settings,
  ) {}

  around(run: RunTask): RunTask {
    return async (task) => {
      if (!task.state.ending && !mustCloseWorktree(task.state)) {
        const { isolated, worktree, phase } = task.state;
        // A crash may have come between putting it away, at the end of a turn, and recording that.
        const absent = !worktree?.open || (phase === "idle" && !existsSync(join(this.home, task.state.id, ".git")));
        if (isolated && absent) await task.record(await this.mutex.runExclusive(() => this.open(task.state)));
        const folder = folderOf(task.state);
        if (!task.state.outcome && !existsSync(folder))
          await task.record({ type: "fail", error: `Its folder, ${folder}, no longer exists.` });
        if (!task.state.outcome) await run(task);
      }
      const { state } = task;
      if (state.worktree && mustCloseWorktree(state)) await task.record(await this.close(state, state.worktree));
    };
  }

  /** Safe to repeat after a crash. A task that is continued gets its branch back. */
  private async open(task: TaskState): Promise<DriverCommand> {
    const root = join(this.home, task.id);
    const branch = `tiller/${task.id}`;
    try {
      const { git, prefix, head } = await this.sourceOf(task.folder);
      // Only work that could not be saved is worth keeping. Anything else here is a checkout that a crash cut short.
      if (!task.worktree?.note.includes(root) || !existsSync(join(root, ".git"))) {
        await rm(root, { recursive: true, force: true });
        const start = (await git(["branch", "--list", branch])) ? [branch] : ["-b", branch, head];
        await git(["worktree", "add", "--no-checkout", "--force", "--force", root, ...start]);
        await checkOutFiles(root, this.env).catch(async (error: unknown) => {
          await rm(root, { recursive: true, force: true });
          throw error;
        });
      }
      const folder = resolve(root, prefix);
      if ((await realPathOf(folder)) !== folder)
        return { type: "fail", error: `In the last commit, ${prefix} is a link, so a worktree has no such folder.` };
      mkdirSync(folder, { recursive: true });
      return {
        type: "openWorktree",
        worktree: { folder, branch, base: task.worktree?.kept || task.worktree?.open ? task.worktree.base : head },
      };
    } catch (error) {
      return {
        type: "fail",
        error: `A worktree needs git, and a repository with a commit at ${task.folder}. ${errorText(error)}`,
      };
    }
  }

  /** The repository that a folder is in, the folder's place in it, and its last commit. */
  private async sourceOf(folder: string): Promise<{ git: Git; prefix: string; head: string }> {
    // A parent's worktree is asked at its top, since the parent may have made a repository of its own further down.
    const [parent = "", ...below] = isInside(this.home, folder) ? relative(this.home, folder).split(sep) : [];
    const git = gitIn(parent ? join(this.home, parent) : folder, this.env);
    const [prefix = "", head = ""] = (await git(["rev-parse", "--show-prefix", "HEAD"])).split("\n");
    return { git, prefix: join(prefix, ...below), head };
  }

  private close(task: TaskState, { branch, base }: Worktree): Promise<DriverCommand> {
    const root = join(this.home, task.id);
    // The workspace is sure to exist, while the parent's own worktree may be gone.
    const git = gitIn(task.workspace, this.env);
    return this.mutex.runExclusive(async (): Promise<DriverCommand> => {
      try {
        if (existsSync(join(root, ".git"))) {
          const leftOut = await commitFiles(root, this.env, plainText(task.name ?? task.title));
          if (leftOut.length > 0) throw new Error(leftOut.join(" "));
          // First, so that a half-removed folder is never taken for a worktree whose files were deleted.
          await rm(join(root, ".git"));
        }
        await rm(root, { recursive: true, force: true });
        if ((await git(["worktree", "list", "--porcelain"])).includes(root))
          await git(["worktree", "remove", "--force", root]);
        const exists = await git(["branch", "--list", branch]);
        const changes = exists && (await git(["diff-tree", "-r", "-M", "--shortstat", base, branch, "--"])).trim();
        if (changes)
          return { type: "closeWorktree", kept: true, note: `Its changes are on the branch ${branch}: ${changes}` };
        if (exists) await git(["branch", "--delete", "--force", branch]);
        return {
          type: "closeWorktree",
          kept: false,
          note: "It changed nothing in its worktree, so no branch was kept",
        };
      } catch (error) {
        return {
          type: "closeWorktree",
          kept: true,
          note: `Its changes could not be saved to ${branch}, and are still in ${root}: ${errorText(error)}`,
        };
      }
    });
  }

  private get env(): Record<string, string> {
    // The data folder is often inside the repository, which git must never take for a worktree that has gone.
    return { ...this.settings.config.childEnv, GIT_CEILING_DIRECTORIES: this.home };
  }
}
