import { hasMoreToReview, tasksIn, toReview } from "@/components/data/backlogs";
import { isEnding, isLive, type Board } from "@/components/data/board";

export type Tally = {
  pausable: number;
  working: number;
  paused: number;
  needYou: number;
  toReview: number;
  /** More need you, or are to be reviewed, than the page has loaded. */
  moreNeedYou: boolean;
  moreToReview: boolean;
};

export function tallyOf(board: Board): Tally {
  const live = [...board.tasks.values()].filter(isLive);
  const controllable = live.filter((task) => !isEnding(task));
  const questions = live.flatMap((task) => task.questions).filter((question) => question.to === "people");
  return {
    pausable: controllable.filter((task) => task.can.pause && !task.paused).length,
    working: live.filter((task) => task.activity.kind === "working").length,
    paused: controllable.filter((task) => task.paused).length,
    needYou: questions.length + tasksIn(board, "failed").length,
    toReview: toReview(board).length,
    moreNeedYou: board.overflows.includes("failed"),
    moreToReview: hasMoreToReview(board),
  };
}
