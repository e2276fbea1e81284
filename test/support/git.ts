import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Changes, Patch } from "@/server/core/changes";
import type { ScriptedTask } from "./rig";

type Files = Record<string, string | Uint8Array>;

/** With maintenance on, each commit would start a process that can outlast it, and hold a lock in the repository. */
const SETTINGS = [
  "user.name=Test",
  "user.email=test@localhost",
  "protocol.file.allow=always",
  "maintenance.auto=false",
];

/** A folder as a person uses it, with or without git. `home` stands for their home folder. */
export class Folder {
  constructor(
    readonly path: string,
    private readonly home = dirname(path),
  ) {}

  /** What git printed, without the white space at its end. */
  git(...args: string[]): string {
    return this.gitWith("", ...args);
  }

  gitWith(input: string, ...args: string[]): string {
    return execFileSync("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
      cwd: this.path,
      env: { PATH: process.env.PATH, HOME: this.home } as unknown as NodeJS.ProcessEnv,
      input,
      encoding: "utf8",
      stdio: "pipe",
    }).trimEnd();
  }

  /** The text of every file on these branches. Git's search would fail on a branch that has none. */
  textOn(...branches: string[]): string {
    const withFiles = branches.filter((branch) => this.git("ls-tree", branch));
    return withFiles.length > 0 ? this.git("grep", "-h", "", ...withFiles) : "";
  }

  at(path: string): Folder {
    return new Folder(join(this.path, path), this.home);
  }

  put(files: Files): this {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.path, path)), { recursive: true });
      writeFileSync(join(this.path, path), content, { mode: path.endsWith(".sh") ? 0o755 : 0o644 });
    }
    return this;
  }

  remove(...paths: string[]): this {
    for (const path of paths) rmSync(join(this.path, path), { recursive: true, force: true });
    return this;
  }

  /** Null if there is no such file. */
  text(path: string): string | null {
    return existsSync(join(this.path, path)) ? readFileSync(join(this.path, path), "utf8") : null;
  }

  /** Commits all of the folder, and first makes it a repository if it is none. */
  commit(files: Files = {}): this {
    mkdirSync(this.path, { recursive: true });
    this.put(files);
    if (!existsSync(join(this.path, ".git"))) this.git("init", "--quiet", "--initial-branch=main");
    this.git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "--message", `Change ${Object.keys(files).join(", ")}`);
    return this;
  }

  /** Empties the folder. */
  reset(): this {
    // A server's look at the branches may be adding an object to the repository meanwhile.
    rmSync(this.path, { recursive: true, force: true, maxRetries: 10 });
    mkdirSync(this.path, { recursive: true });
    return this;
  }

  /** All that a person would notice of their repository. */
  get state(): string[] {
    const commands = ["status --porcelain", "diff", "ls-files --stage", "for-each-ref", "stash list", "reflog"];
    return commands.map((command) => this.git(...command.split(" ")));
  }
}

export const changesOf = (task: ScriptedTask, query = ""): Promise<Changes> => task.get(`/changes${query}`);

export const patchOf = async (task: ScriptedTask, query = ""): Promise<string> =>
  (await task.get<Patch>(`/patch${query}`)).patch;

/** Each changed file as its status and its path. */
export const changedFiles = async (task: ScriptedTask, query = ""): Promise<string[]> =>
  (await changesOf(task, query)).files.map(({ status, path }) => `${status} ${path}`);

/** Where an isolated task works. */
export async function checkoutOf(task: ScriptedTask, home: string): Promise<Folder> {
  const opened = (await task.events()).findLast((event) => event.type === "worktree.opened");
  return new Folder(opened?.worktree.folder ?? "", home);
}

/** What Tiller last said of an isolated task's work. */
export const noteOf = async (task: ScriptedTask): Promise<string | undefined> =>
  (await task.events()).findLast((event) => event.type === "worktree.closed")?.note;

/** The lines that a patch adds and removes. */
export const editedLines = (patch: string) => patch.split("\n").filter((line) => /^[+-](?![+-]{2} )/.test(line));
