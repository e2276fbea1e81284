import { existsSync } from "node:fs";
import type { FileNames } from "@/server/core/file-names";
import { LIMITS } from "@/server/core/limits";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { folderOf, type TaskState } from "@/server/core/state";
import { ToolError } from "@/server/tools/tool-error";
import type { FileAccess } from "./file-access";
import { searchFiles } from "./ripgrep";

type Deps = { fileAccess: FileAccess; host: string; workspaces: () => string[] };

const NOT_HERE = refuse("unsupported", "The folder is not on this server, so its files cannot be listed.");

/** Lists for people the files that `list_files` would show an agent. */
export class FileNameLister {
  constructor(private readonly deps: Deps) {}

  async ofWorkspace(workspace: string, signal: AbortSignal): Promise<Result<FileNames>> {
    if (!this.deps.workspaces().includes(workspace))
      return refuse("invalid_input", "workspace: must be one of the configured folders");
    return this.list([workspace], signal);
  }

  async ofTask(task: TaskState, signal: AbortSignal): Promise<Result<FileNames>> {
    if (task.host && task.host !== this.deps.host) return NOT_HERE;
    // An agent that Tiller did not start says itself where it works, and could name any folder.
    if (!this.deps.workspaces().includes(task.workspace))
      return refuse("unsupported", "Its folder is none of Tiller's workspaces, so its files cannot be listed.");
    // A checkout may be gone, or not made yet. The task's next one is then made from one of the later folders.
    return this.list([folderOf(task), task.folder, task.workspace], signal);
  }

  /** Lists the first of the folders that exists. */
  private async list(folders: string[], signal: AbortSignal): Promise<Result<FileNames>> {
    const workspace = folders.find((folder) => existsSync(folder));
    if (!workspace) return NOT_HERE;
    const context = { workspace, fileAccess: this.deps.fileAccess, signal };
    const paths: string[] = [];
    try {
      for await (const { file } of searchFiles(context, { path: ".", offset: 1 }, ["--files"])) {
        if (paths.length === LIMITS.namedFiles) return accept({ paths, cut: true });
        paths.push(file);
      }
    } catch (error) {
      if (!(error instanceof ToolError) && !signal.aborted) throw error;
      return refuse("unsupported", "The folder cannot be read, so its files cannot be listed.");
    }
    return accept({ paths, cut: false });
  }
}
