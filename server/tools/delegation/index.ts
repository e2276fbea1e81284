import { fitsAny } from "@/server/core/permissions";
import type { Assignment } from "@/server/core/vocabulary";
import type { Tool } from "@/server/tools/tool";
import { askParent, reportProgress } from "./ask";
import { answerSubagent, broadcast, continueTask, hardCancelTask, sendMessage, softCancelTask } from "./control";
import { createAgent, delegate } from "./create";
import { fanOut } from "./fan-out";
import { checkTask, listActiveTasks } from "./inspect";
import { listAgents } from "./list-agents";
import { updatePlan } from "./plan";
import { mergeSubagentTool, subagentChangesTool } from "./review";
import { task } from "./spawn";
import { waitTasks } from "./wait";

export const PARENT_TOOLS = [
  task,
  fanOut,
  delegate,
  createAgent,
  waitTasks,
  checkTask,
  listActiveTasks,
  sendMessage,
  broadcast,
  answerSubagent,
  continueTask,
  softCancelTask,
  hardCancelTask,
];

const REVIEW_TOOLS = [subagentChangesTool, mergeSubagentTool];

/** The tools that need no rule. An agent gets them by what it may do, but for `update_plan`, which its `tools` name. */
export const DELEGATION_TOOLS: Tool[] = [
  ...PARENT_TOOLS,
  ...REVIEW_TOOLS,
  listAgents,
  askParent,
  reportProgress,
  updatePlan,
];

export function delegationTools({ agent }: Assignment, { hasLongRoster }: { hasLongRoster: boolean }): Tool[] {
  return [
    ...(agent.canDelegate ? [...PARENT_TOOLS, ...REVIEW_TOOLS] : []),
    ...(agent.canDelegate && hasLongRoster ? [listAgents] : []),
    ...(agent.canAskQuestions ? [askParent] : []),
    reportProgress,
    ...(fitsAny(agent.tools, updatePlan.name) ? [updatePlan] : []),
  ];
}
