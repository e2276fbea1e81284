import { isEnding, isLive, type Board } from "@/components/data/board";

export type Tally = {
  tasks: number;
  pausable: number;
  working: number;
  paused: number;
  needYou: number;
  costUsd: number;
};

export function tallyOf(board: Board): Tally {
  const live = [...board.tasks.values()].filter(isLive);
  const controllable = live.filter((task) => !isEnding(task));
  const liveRuns = new Set(live.map((task) => task.rootId));
  return {
    costUsd: [...board.tasks.values()].reduce(
      (sum, task) => sum + ((liveRuns.has(task.rootId) && task.usage.costUsd) || 0),
      0,
    ),
    tasks: board.tasks.size,
    pausable: controllable.filter((task) => task.can.pause && !task.paused).length,
    working: live.filter((task) => task.activity.kind === "working").length,
    paused: controllable.filter((task) => task.paused).length,
    needYou: live.flatMap((task) => task.questions).filter((question) => question.to === "people").length,
  };
}
