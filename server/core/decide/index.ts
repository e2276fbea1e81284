import type { Command } from "@/server/core/commands";
import type { TaskEvent } from "@/server/core/events";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { statusOf, type TaskState } from "@/server/core/state";
import type { Instant } from "@/server/core/time";
import { chooseOptions } from "./agent-options";
import { changeApprovals, revokeRule, settleApproval, startCall } from "./approvals";
import { Decision, refuseIfOver, type Verdict } from "./decision";
import { markMailSent, observe } from "./external";
import { tellOfFiles } from "./files";
import {
  cancelTask,
  changeModel,
  claim,
  continueTask,
  dismissFailure,
  fail,
  finishIfDone,
  pause,
  recover,
  release,
  reopen,
  retryTask,
  wrapUp,
} from "./lifecycle";
import { copyMessage, editMessage, sendMessage, withdrawMessage } from "./mail";
import { endProcess, loseProcesses, startProcess, tellOfProcessesAfterRewind } from "./processes";
import {
  answerQuestion,
  ask,
  askAboutDailyLimit,
  closeIfReleased,
  closeIfUnstuck,
  escalateQuestion,
  reachLimit,
  reportStuck,
} from "./questions";
import { finishRewind, requestRewind } from "./rewinds";
import { interruptReply, openStep, passTime, recordReply, retryRequest, wakeCalls } from "./steps";

/** The events that a command gives, with the state after them, or the reason that it is refused. */
export function decide(
  task: TaskState,
  command: Command,
  now: Instant,
): Result<{ task: TaskState; events: TaskEvent[] }> {
  const decision = new Decision(task, now);
  const refusal = dispatch(decision, command);
  if (refusal) return refusal;
  wakeCalls(decision);
  closeIfUnstuck(decision);
  closeIfReleased(decision);
  finishIfDone(decision);
  return accept(decision);
}

function dispatch(decision: Decision, command: Command): Verdict {
  const { task } = decision;
  const { step } = task;
  const over = refuseIfOver(task);
  const stopping = over ?? (task.rewinding ? refuse("stale", "The task is being rewound.") : undefined);
  const closedCall =
    "call" in command && command.call !== null && !task.calls.some(({ index }) => index === command.call)
      ? refuse("stale", "The call already has its result.")
      : undefined;

  switch (command.type) {
    case "sendMessage":
      return over ?? sendMessage(decision, command);
    case "editMessage":
      return editMessage(decision, command);
    case "withdrawMessage":
      return withdrawMessage(decision, command);
    case "answerQuestion":
      return answerQuestion(decision, command);
    case "escalateQuestion":
      return escalateQuestion(decision, command);
    case "cancel":
      return statusOf(task) === "cancelling" ? undefined : (over ?? cancelTask(decision, command));
    case "pause":
      return over ?? pause(decision, command);
    case "resume":
      return over ?? (task.pausedBy ? decision.emit({ type: "task.resumed", by: command.by }) : undefined);
    case "wrapUp":
      return over ?? wrapUp(decision, command);
    case "archive":
      return task.archived === command.archived ? undefined : decision.emit({ ...command, type: "run.archived" });
    case "dismissFailure":
      return dismissFailure(decision, command);
    case "continue":
      return continueTask(decision, command);
    case "retry":
      return retryTask(decision, command);
    case "rewind":
      return requestRewind(decision, command);
    case "rename":
      return task.name === command.name ? undefined : decision.emit({ ...command, type: "task.renamed" });
    case "changeApprovals":
      return changeApprovals(decision, command);
    case "revokeRule":
      return revokeRule(decision, command);
    case "changeModel":
      return changeModel(decision, command);
    case "chooseOptions":
      return chooseOptions(decision, command);

    case "brief":
      return decision.emit({ ...command, type: "task.briefed" });
    case "tellInstructions":
      return decision.emit({ ...command, type: "note.queued" });
    case "openStep":
      return openStep(decision);
    case "recordReply":
      return recordReply(decision, command);
    case "chargeRequest":
      return decision.emit({ ...command, type: "request.charged" });
    case "startCompaction":
      return decision.emit({ type: "compaction.started" });
    case "compact":
      return decision.emit({ ...command, type: "history.compacted" });
    case "createAgent":
      return decision.emit({ ...command, type: "agent.created" });
    case "recordFiles":
      return decision.emit(command.event);
    case "tellOfFiles":
      return tellOfFiles(decision, command);
    case "startProcess":
      return stopping ?? startProcess(decision, command);
    case "endProcess":
      return endProcess(decision, command);
    case "noteReached":
      return decision.emit({ type: "network.reached", step, host: command.host });
    case "interruptReply":
      return interruptReply(decision, command);
    case "retryRequest":
      return stopping ?? retryRequest(decision, command);
    case "startCall":
      return stopping ?? closedCall ?? startCall(decision, command);
    case "awaitTasks":
      return (
        stopping ?? closedCall ?? decision.emit({ type: "call.waiting", step, call: command.call, wait: command.wait })
      );
    case "ask":
      return stopping ?? ask(decision, command.question);
    case "finishCall": {
      const { type: _type, call, ...result } = command;
      return closedCall ?? decision.finishCall(call, result);
    }
    case "reportProgress":
      return decision.emit({ type: "progress.reported", text: command.text });
    case "reportPlan":
      return decision.emit({ ...command, type: "plan.reported" });
    case "reportWarning":
      return decision.emit({ ...command, type: "warning.reported" });
    case "limitAttachments":
      return decision.emit({ ...command, type: "attachments.refused" });
    case "shortenResults":
      return decision.emit({ ...command, type: "results.shortened" });
    case "fail":
      return stopping ?? fail(decision, command.error);
    case "release":
      return release(decision);

    case "markMailSent":
      return over ?? markMailSent(decision, command);
    case "observe":
      return observe(decision, command.seen);

    case "reopen":
      return reopen(decision, command);
    case "claim":
      return claim(decision, command);
    case "noteHost":
      if (task.outcome || task.hostGone === command.gone) return;
      if (!task.tiedByProcesses) decision.emit({ type: "host.noted", gone: command.gone });
      return command.gone ? loseProcesses(decision) : undefined;
    case "recover":
      return recover(decision, command);
    case "passTime":
      return passTime(decision);
    case "queueNote":
      return task.external ? undefined : decision.emit({ ...command, type: "note.queued" });
    case "addRules":
      return decision.emit({ ...command, type: "rules.added" });
    case "settleApproval":
      return settleApproval(decision, command);
    case "warnOfLimit":
      return decision.emit({ type: "limit.warned", limit: command.limit });
    case "reachLimit":
      return stopping ?? reachLimit(decision, command);
    case "askAboutDailyLimit":
      return stopping ?? askAboutDailyLimit(decision);
    case "reportStuck":
      return stopping ?? reportStuck(decision, command);
    case "copyMessage":
      return over ?? copyMessage(decision, command);
    case "finishRewind":
      return finishRewind(decision, command) ?? tellOfProcessesAfterRewind(decision);
    case "markUndone":
      return decision.emit({ ...command, type: "task.undone" });
    case "inherit":
      return decision.emit({ ...command, type: "history.inherited" });
    case "hold":
      return decision.emit({ type: "task.held", holderId: command.holderId });
    case "unhold":
      return task.heldBy ? decision.emit({ type: "task.unheld" }) : undefined;
    case "noteChild":
      return decision.emit({ type: "child.started", childId: command.childId, call: command.call });
    case "noteQuestion":
      return decision.emit({ ...command, type: "child.asked" });
    case "forgetQuestion":
      if (!task.childQuestions.some(({ questionId }) => questionId === command.questionId)) return;
      return decision.emit({ ...command, type: "child.question_closed" });
    case "noteOutcome":
      return decision.emit({ ...command, type: "child.finished" });
    case "noteDescendant":
      if (![task.rewinding?.waitsFor, ...task.calls.map(({ wait }) => wait?.taskIds)].flat().includes(command.taskId))
        return;
      return decision.emit({ ...command, type: "descendant.finished" });
  }
}
