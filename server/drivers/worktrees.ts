import { existsSync, mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Mutex } from "async-mutex";
import { execa } from "execa";
import type { Work } from "@/server/core/commands";
import type { Driver } from "@/server/core/ports";
import { mustCloseWorktree } from "@/server/core/readiness";
import { errorText } from "@/server/core/refusal";
import { folderOf, type TaskState } from "@/server/core/state";
import type { Worktree } from "@/server/core/vocabulary";

/** An agent can write the files that hooks and monitors would run, and these commands run outside the sandbox. */
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "commit.gpgSign=false",
  "user.name=Tiller",
  "user.email=tiller@localhost",
];

/** Gives an isolated task a git worktree while it is live, and a branch afterwards if it changed anything. */
export class Worktrees {
  /** Git's own locks make a second command fail, not wait. */
  private readonly mutex = new Mutex();

  constructor(
    private readonly home: string,
    private readonly env: Record<string, string>,
  ) {}

  around(driver: Driver): Driver {
    return async (task) => {
      if (!task.state.cancel && !mustCloseWorktree(task.state)) {
        const { isolated, worktree, phase } = task.state;
        // A crash may have come between putting it away, at the end of a turn, and recording that.
        const absent = !worktree?.open || (phase === "idle" && !existsSync(join(this.home, task.state.id, ".git")));
        if (isolated && absent) await task.record(await this.mutex.runExclusive(() => this.open(task.state)));
        const folder = folderOf(task.state);
        if (!task.state.outcome && !existsSync(folder))
          await task.record({ type: "fail", error: `Its folder, ${folder}, no longer exists.` });
        if (!task.state.outcome) await driver(task);
      }
      const { state } = task;
      if (state.worktree && mustCloseWorktree(state)) await task.record(await this.close(state, state.worktree));
    };
  }

  /** Safe to repeat after a crash. A task that is continued gets its branch back. */
  private async open(task: TaskState): Promise<Work> {
    const [root, branch] = [join(this.home, task.id), `tiller/${task.id}`];
    try {
      const [prefix = "", head = ""] = (await this.git(task.folder, "rev-parse", "--show-prefix", "HEAD")).split("\n");
      // Only work that could not be saved is worth keeping. Anything else here is a checkout that a crash cut short.
      if (!task.worktree?.note.includes(root) || !existsSync(join(root, ".git"))) {
        await rm(root, { recursive: true, force: true });
        const known = await this.git(task.folder, "branch", "--list", branch);
        await this.git(
          task.folder,
          "worktree",
          "add",
          "--force",
          "--force",
          root,
          ...(known ? [branch] : ["-b", branch, head]),
        );
      }
      const folder = resolve(root, prefix);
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

  private close(task: TaskState, { branch, base }: Worktree): Promise<Work> {
    const root = join(this.home, task.id);
    // The workspace is sure to exist, while the parent's own worktree may be gone.
    const inRepository = (...args: string[]) => this.git(task.workspace, ...args);
    return this.mutex.runExclusive(async (): Promise<Work> => {
      try {
        if (existsSync(join(root, ".git"))) {
          await this.git(root, "add", "--all");
          const staged = await this.git(root, "diff", "--cached", "--raw");
          if (staged) await this.git(root, "commit", "--message", task.name ?? task.title);
          const nested = /^:\d+ 160000 /m.test(await this.git(root, "diff", "--raw", base, "HEAD"));
          if (nested)
            throw new Error("It made a repository inside this one, and a branch cannot hold that one's files.");
          // First, so that a half-removed folder is never taken for a worktree whose files were deleted.
          await rm(join(root, ".git"));
        }
        await rm(root, { recursive: true, force: true });
        if ((await inRepository("worktree", "list", "--porcelain")).includes(root))
          await inRepository("worktree", "remove", "--force", root);
        const exists = await inRepository("branch", "--list", branch);
        const changes = exists && (await inRepository("diff", "--shortstat", base, branch, "--")).trim();
        if (changes)
          return { type: "closeWorktree", kept: true, note: `Its changes are on the branch ${branch}: ${changes}` };
        if (exists) await inRepository("branch", "--delete", "--force", branch);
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

  private async git(cwd: string, ...args: string[]): Promise<string> {
    // The data folder is often inside the repository, which git must never take for a worktree that has gone.
    const env = { ...this.env, GIT_CEILING_DIRECTORIES: this.home };
    const options = { cwd, env, extendEnv: false, stdin: "ignore", reject: false, timeout: 300_000 } as const;
    const { failed, stdout, stderr, shortMessage } = await execa(
      "git",
      [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args],
      options,
    );
    if (failed) throw new Error(stderr || shortMessage);
    return stdout;
  }
}
