import type { Tool } from "@/server/tools/tool";
import type { Fence } from "./fence";
import { readFileTool } from "./read-file";
import { grepTool, listFilesTool } from "./search";
import { editFileTool, writeFileTool } from "./write";

export const workspaceTools = (fence: Fence): Tool[] =>
  [readFileTool, listFilesTool, grepTool, writeFileTool, editFileTool].map((tool) => tool(fence));
