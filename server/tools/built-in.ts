import type { BuiltInTool } from "@/server/core/permissions";
import { DELEGATION_TOOLS } from "./delegation";
import { PROCESS_TOOLS } from "./shell/process-tools";
import { shellTool } from "./shell/shell-tool";
import type { Tool } from "./tool";
import { webFetchTool } from "./web/web-fetch";
import { editFileTool } from "./workspace/edit-file";
import { grepTool } from "./workspace/grep";
import { listFilesTool } from "./workspace/list-files";
import { readFileTool } from "./workspace/read-file";
import { writeFileTool } from "./workspace/write-file";

/** The built-in tools that an agent's `tools` can name, in the order in which a model is offered them. Add a new one here. */
export const ACTIONS: Tool[] = [
  readFileTool,
  listFilesTool,
  grepTool,
  writeFileTool,
  editFileTool,
  shellTool,
  ...PROCESS_TOOLS,
  webFetchTool,
];

/** What the configuration needs in order to check the tool names in agents and permission rules. */
export const BUILT_IN_TOOLS: BuiltInTool[] = [...ACTIONS, ...DELEGATION_TOOLS].map((tool) => ({
  name: tool.name,
  isAction: ACTIONS.includes(tool),
  hasSubject: ACTIONS.includes(tool) && tool.effect !== "run" && tool.assess !== undefined,
}));
