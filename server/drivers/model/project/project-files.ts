import { isUtf8 } from "node:buffer";
import { readdir, readFile, stat } from "node:fs/promises";
import { relative } from "node:path";
import { LIMITS } from "@/server/core/limits";
import { shownPath } from "@/server/core/plain-text";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { defuse } from "@/server/core/text";
import { ToolError } from "@/server/tools/tool-error";
import { isInside, realPathOf, type FileAccess } from "@/server/tools/workspace/file-access";
import { TextFile } from "@/server/tools/workspace/text-file";

/** `text` has its secrets masked, no BOM, and line feeds for line endings. */
export type ProjectText = { real: string; text: string; isUtf8: boolean };

/** A path as a prompt may have it: on one line, and unable to pass for one of Tiller's. */
export const pathForModel = (path: string): string => defuse(shownPath(path));

/** Reads what a project has written for agents, by the rules of the file tools. It takes absolute paths. */
export class ProjectFiles {
  /**
   * @param folder The task's folder.
   * @param boundary The folder that no path or link may leave.
   */
  constructor(
    readonly fileAccess: FileAccess,
    readonly folder: string,
    private readonly boundary = folder,
  ) {}

  /** The path from the task's folder. */
  nameOf(path: string): string {
    return this.fileAccess.mask(relative(this.folder, path));
  }

  /** A refusal says, for people, why an agent may not read the path. The path need not exist. */
  async realPath(path: string): Promise<Result<string>> {
    try {
      return accept(await this.fileAccess.readable(this.boundary, path));
    } catch (error) {
      if (!(error instanceof ToolError)) return unreadable(error);
      const real = await realPathOf(path).catch(() => path);
      if (isInside(this.boundary, real)) return refuse("forbidden", "It may hold keys or Tiller's own data.");
      return refuse("forbidden", `It leads outside the ${this.boundary === this.folder ? "workspace" : "repository"}.`);
    }
  }

  /** The names in a folder, in order. There are none if it is missing, or is refused for the reason given. */
  async list(path: string): Promise<{ names: string[]; refused?: string }> {
    const real = await this.realPath(path);
    const listed = real.error ? real : await readdir(real.value).then(accept, unreadable);
    if (!listed.error) return { names: listed.value.toSorted() };
    return { names: [], refused: listed.error.code === "not_found" ? undefined : listed.error.message };
  }

  /** The refusal is `not_found` if there is no such file. */
  async read(path: string): Promise<Result<ProjectText>> {
    const real = await this.realPath(path);
    return real.error ? real : this.readReal(real.value).catch(unreadable);
  }

  private async readReal(real: string): Promise<Result<ProjectText>> {
    const stats = await stat(real);
    if (!stats.isFile()) return refuse("not_found", "It is not a file.");
    if (stats.size > LIMITS.textBytes) return refuse("invalid_input", "It is over 1 MiB.");
    const bytes = await readFile(real);
    if (bytes.includes(0)) return refuse("invalid_input", "It is binary, or UTF-16. Save it as UTF-8.");
    return accept({ real, text: new TextFile(bytes, this.fileAccess.secrets).shown, isUtf8: isUtf8(bytes) });
  }
}

function unreadable(error: unknown) {
  const { code = "an unknown error" } = error as NodeJS.ErrnoException;
  return ["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes(code)
    ? refuse("not_found", "There is no such file.")
    : refuse("unavailable", `It cannot be read: ${code}.`);
}

/** The names that are `wanted` in any letter case. The one in its very case comes first. */
export const namesLike = (names: string[], wanted: string): string[] => [
  ...names.filter((name) => name === wanted),
  ...names.filter((name) => name !== wanted && name.toLowerCase() === wanted.toLowerCase()),
];

export const NOT_UTF8 = "It is not UTF-8, so some of its characters were lost. Save it as UTF-8.";
