import type { Settings } from "@/server/config/settings";
import type { RulesPort } from "@/server/core/ports";
import type { Rules } from "@/server/core/rules";
import { rootOf, type TaskState } from "@/server/core/state";
import type { Ledger } from "@/server/tasks/ledger";

/** Gathers the rules that apply to a task: the configuration's, its workspace's and its run's. */
export class RuleBook implements RulesPort {
  constructor(
    private readonly settings: Settings,
    private readonly ledger: Ledger,
    /** The rules that Tiller itself has for a workspace. */
    private readonly builtInRules: (workspace: string) => string[],
  ) {}

  /** `root` is the root of the task's run, for a caller that has it already. */
  async of(task: TaskState, root?: TaskState | null): Promise<Rules> {
    const { allow, deny } = this.settings.current().permissions;
    const saved = (await this.ledger.store.rules(task.workspace)).map(({ rule }) => rule);
    const { runRules } = root ?? (task.ancestors.length > 0 ? await this.ledger.state(rootOf(task)) : task) ?? {};
    return { allow: [...allow, ...saved, ...this.builtInRules(task.workspace), ...(runRules?.allow ?? [])], deny };
  }

  configured(): Rules {
    return this.settings.current().permissions;
  }
}
