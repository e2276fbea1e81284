import type { RulesPort, WatchFiles, WorkerTask } from "@/server/core/ports";
import type { History } from "@/server/drivers/model/history/history";
import type { Toolbox } from "@/server/tools/toolbox";

/** What the parts of the loop share while they work on one task. */
export type LoopContext = {
  task: WorkerTask;
  history: History;
  tools: Toolbox;
  rules: RulesPort;
  watchFiles: WatchFiles;
  /** Hides configured keys in text from outside. */
  mask: (text: string) => string;
};
