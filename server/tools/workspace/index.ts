import type { Tool } from "@/server/tools/tool";
import { editFileTool } from "./edit-file";
import type { FileAccess } from "./file-access";
import { grepTool } from "./grep";
import { listFilesTool } from "./list-files";
import { readFileTool } from "./read-file";
import { writeFileTool } from "./write-file";

export const workspaceTools = (fileAccess: FileAccess): Tool[] =>
  [readFileTool, listFilesTool, grepTool, writeFileTool, editFileTool].map((tool) => tool(fileAccess));
