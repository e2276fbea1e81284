import { relative } from "node:path";
import { folderOf } from "@/server/core/state";
import { Instructions } from "@/server/drivers/model/project/instructions";
import { ProjectFiles } from "@/server/drivers/model/project/project-files";
import { roomFor } from "@/server/drivers/model/project/room";
import { foldersWorkedIn } from "@/server/drivers/model/project/worked-folders";
import type { LoopContext } from "./context";

/**
 * Adds to the open request the instructions of the folders that the latest reply worked in, unless the history has
 * them. It goes by the history alone, so it is also right after a crash, a summary, a rewind or a fork.
 */
export async function tellFolderInstructions({ task, history, tools }: LoopContext): Promise<void> {
  const { latestCalls, offered, lasting } = history.add(task.takeEvents());
  const project = new ProjectFiles(tools.services.fileAccess, folderOf(task.state));
  const calls = latestCalls.filter(({ tool }) => offered.includes(tool));
  const instructions = new Instructions(project);
  const folders: string[] = [];
  for (const folder of await foldersWorkedIn(project, calls)) {
    const name = relative(project.folder, folder);
    if (!lasting.foldersTold.has(name) && (await instructions.addFolder(folder))) folders.push(name);
  }
  if (folders.length === 0) return;
  const text = instructions.finish(roomFor("folderInstructions", task.state.contextWindow));
  await task.record({ type: "tellInstructions", text, instructions: { folders, files: instructions.files } });
}
