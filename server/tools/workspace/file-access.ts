import { realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { maskOutputTail, maskSecrets } from "@/server/config/mask";
import type { Settings } from "@/server/config/settings";
import { ToolError } from "@/server/tools/tool-error";

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/**
 * Whether a file or folder of this name may contain keys, and so is hidden from file tools and commands. A template
 * such as `.env.example` is not hidden: it is committed, and git fails on a tracked file that it cannot read.
 */
export const isEnvFileName = (name: string): boolean =>
  /^\.env/i.test(name) && !/\.(example|sample|template|dist)$/i.test(name);

/** Decides which paths an agent may read and write, and masks secrets in what it reads. */
export class FileAccess {
  /** @param dataFolder The real path of Tiller's data folder. */
  constructor(
    readonly dataFolder: string,
    private readonly settings: Settings,
  ) {}

  get worktrees(): string {
    return join(this.dataFolder, "worktrees");
  }

  /** The file of keys beside the configuration, whatever its name. */
  get envFile(): string {
    return this.settings.config.envFile;
  }

  /** The values that an agent is never shown, in whatever file they are. */
  get secrets(): string[] {
    return this.settings.config.secrets;
  }

  mask(text: string): string {
    return maskSecrets(this.settings.config, text);
  }

  /** As `mask`, for a text whose ends may cut through a secret. */
  maskExcerpt(text: string): string {
    return maskOutputTail(this.settings.config, text);
  }

  /** Whether a real path inside the workspace is kept from agents. */
  hides(workspace: string, path: string): boolean {
    // Checkouts and the demo's sample are workspaces inside the data folder.
    const inData =
      isInside(this.dataFolder, path) && (workspace === this.dataFolder || !isInside(this.dataFolder, workspace));
    return inData || relative(workspace, path).split(sep).some(isEnvFileName);
  }

  /** The real path that an agent's path names, if the agent may read it. It need not exist. */
  async readable(workspace: string, path: string): Promise<string> {
    const named = resolve(workspace, path);
    const real = await realPathOf(named);
    if (!isInside(workspace, real)) throw new ToolError(`${path} is outside the workspace.`);
    if (this.hides(workspace, real) || (isInside(workspace, named) && this.hides(workspace, named))) {
      throw new ToolError(`${path} may hold keys or Tiller's own data, so agents cannot use it.`);
    }
    return real;
  }

  /** As `readable`, but also keeps agents from what would give them more power: settings, agent files and git's hooks. */
  async writable(workspace: string, path: string): Promise<string> {
    const real = await this.readable(workspace, path);
    const parts = [real, resolve(workspace, path)].flatMap((each) => relative(workspace, each).split(sep));
    const guarded = await Promise.all(this.protectedPaths(workspace).map(realPathOf));
    if (
      parts.some((part) => /^(\.git|\.claude|tiller\.ya?ml)$/i.test(part)) ||
      guarded.some((each) => isInside(each, real))
    ) {
      throw new ToolError(
        `${path} is part of a program that Tiller runs, or configures Tiller, its agents or git, so agents cannot change it.`,
      );
    }
    return real;
  }

  /** The files that Tiller is configured by, whether or not they exist yet, and the programs that it runs. */
  protectedPaths(workspace: string): string[] {
    const { file, envFile, agentFiles, programFiles } = this.settings.config;
    return [file, envFile, ...agentFiles, ...programFiles, join(workspace, ".claude/agents")];
  }
}

/** Follows the links in as much of a path as exists. */
export async function realPathOf(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if ((code !== "ENOENT" && code !== "ENOTDIR") || dirname(path) === path) throw error;
    return join(await realPathOf(dirname(path)), basename(path));
  }
}
