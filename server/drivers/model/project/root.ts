import type { InstructionFile } from "@/server/core/instructions";
import { foldersDownTo, Instructions } from "./instructions";
import { ProjectFiles } from "./project-files";
import { roomFor } from "./room";
import { listSkills } from "./skills";
import { WORKSPACE_TOOLS } from "./worked-folders";

type Reader = { offered: string[]; contextWindow: number | null };

/**
 * The project's words for a system prompt: the instructions from `top` down to the task's folder, and the skills. `top`
 * is the top of the repository, or else that folder. An agent that cannot use the files gets none of it.
 */
export async function readProjectRoot(
  project: ProjectFiles,
  top: string,
  { offered, contextWindow }: Reader,
): Promise<{ sections: string[]; files: InstructionFile[] }> {
  if (!offered.some((tool) => WORKSPACE_TOOLS.includes(tool))) return { sections: [], files: [] };
  const instructions = new Instructions(project);
  const above = new ProjectFiles(project.fileAccess, project.folder, top);
  for (const folder of [top, ...foldersDownTo(top, project.folder)])
    await instructions.addFolder(folder, folder === project.folder ? project : above);
  const text = instructions.finish(roomFor("rootInstructions", contextWindow));
  const skills = offered.includes("read_file")
    ? await listSkills(project, roomFor("skills", contextWindow))
    : { text: "", files: [] };
  return { sections: [text, skills.text], files: [...instructions.files, ...skills.files] };
}
