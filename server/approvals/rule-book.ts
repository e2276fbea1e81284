import type { Settings } from "@/server/config/settings";
import { NETWORK } from "@/server/core/approvals";
import type { RulesPort } from "@/server/core/ports";
import { withAnyPort, type Rules } from "@/server/core/rules";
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
    const { allow, deny } = this.configured();
    const saved = (await this.ledger.store.rules(task.workspace)).map(({ rule }) => rule);
    const { runRules } = root ?? (task.ancestors.length > 0 ? await this.ledger.state(rootOf(task)) : task) ?? {};
    return { allow: [...allow, ...saved, ...this.builtInRules(task.workspace), ...(runRules?.allow ?? [])], deny };
  }

  configured(): Rules {
    const { allow, deny } = this.settings.current().permissions;
    return { allow: [...allow, ...this.allowedDomains()], deny };
  }

  /** `sandbox.allowed_domains` as rules. A name there holds for every port, unless it has one. */
  allowedDomains(): string[] {
    const { domains } = this.settings.current().sandbox;
    return domains.map((domain) => `${NETWORK}(${withAnyPort(domain)})`);
  }
}
