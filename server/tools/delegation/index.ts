import type { Assignment } from "@/server/core/vocabulary";
import type { Tool } from "@/server/tools/tool";
import { askParent, reportProgress } from "./ask";
import { answerSubagent, hardCancelTask, sendMessage } from "./control";
import { checkTask, listActiveTasks } from "./inspect";
import { task } from "./spawn";
import { waitTasks } from "./wait";

const PARENT_TOOLS = [task, waitTasks, checkTask, listActiveTasks, sendMessage, answerSubagent, hardCancelTask];

export function delegationTools({ agent }: Assignment): Tool[] {
  return [...(agent.canDelegate ? PARENT_TOOLS : []), ...(agent.canAskQuestions ? [askParent] : []), reportProgress];
}
