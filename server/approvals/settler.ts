import type { Logger } from "pino";
import type { Config } from "@/server/config/load";
import type { Settings } from "@/server/config/settings";
import { APPROVAL_MODES, REFUSED_BECAUSE } from "@/server/core/approvals";
import type { CommandOf } from "@/server/core/commands";
import type { TaskEvent } from "@/server/core/events";
import { rulesIn, type Proposal } from "@/server/core/questions";
import { permissionFor, type Rules } from "@/server/core/rules";
import { approvalsOf, rootOf, type TaskState } from "@/server/core/state";
import { automation, type Approvals } from "@/server/core/vocabulary";
import type { Bus } from "@/server/live/bus";
import type { Ledger } from "@/server/tasks/ledger";
import type { RuleBook } from "./rule-book";

/** How often the configuration is looked at for new rules, while an approval may be open. */
const CONFIGURATION_MS = 1000;

type Deps = { ledger: Ledger; bus: Bus; rules: RuleBook; settings: Settings; log: Logger };

/**
 * Answers the open approvals that a new rule or mode decides. It follows the commit that made the rule, so it also looks
 * at every approval when the server starts. A call that it allows is still checked again before it runs.
 */
export class Settler {
  private readonly underWay = new Set<Promise<void>>();
  private timer: NodeJS.Timeout | undefined;
  private settledWith: Config | undefined;
  private unsubscribe = () => {};

  constructor(private readonly deps: Deps) {}

  start(): void {
    this.unsubscribe = this.deps.bus.subscribeToOwn((task, events) => {
      if (events.some(makesWorkspaceRule)) this.track(this.settleAll());
      else if (events.some(bearsOnRun)) this.track(this.settleRun(rootOf(task)));
    });
    this.track(this.settleAll());
  }

  async stop(): Promise<void> {
    this.unsubscribe();
    await Promise.all(this.underWay);
    clearInterval(this.timer);
  }

  private track(work: Promise<void>): void {
    const tracked = work
      .catch((error: unknown) =>
        this.deps.log.error({ err: error }, "Open approvals could not be checked against the rules"),
      )
      .finally(() => this.underWay.delete(tracked));
    this.underWay.add(tracked);
  }

  private async settleAll(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    this.settledWith = this.deps.settings.config;
    const waiting = (await this.deps.ledger.store.tasksWithOpenApprovals()).filter(
      (task) => approvalsIn(task).length > 0,
    );
    for (const rootId of new Set(waiting.map(rootOf))) await this.settleRun(rootId);
  }

  private settleRun(rootId: string): Promise<void> {
    const { ledger, rules, settings } = this.deps;
    this.timer ??= setInterval(() => {
      if (settings.current() !== this.settledWith) this.track(this.settleAll());
    }, CONFIGURATION_MS).unref();
    return ledger.onRun(rootId, async (tx) => {
      const root = await tx.task(rootId);
      for (const task of root ? [root, ...(await tx.liveDescendants(rootId))] : [])
        for (const { id, proposal } of approvalsIn(task)) {
          const settlement = settlementOf(proposal, approvalsOf(task), await rules.of(task, root));
          if (settlement) await tx.apply(task.id, { type: "settleApproval", id, ...settlement });
        }
    });
  }
}

const makesWorkspaceRule = (event: TaskEvent): boolean =>
  event.type === "question.answered" && event.answer.ruleScope !== "run" && rulesIn(event.answer).length > 0;

/** A new approval counts too, since the rule may have come between the call's check and its question. */
const bearsOnRun = (event: TaskEvent): boolean =>
  event.type === "approvals.changed" ||
  event.type === "rules.added" ||
  (event.type === "question.opened" && event.question.kind === "approval");

/** No mode and no rule allows an external agent's own calls. Its checkout's set-up asks about hosts as any other does. */
const approvalsIn = (task: TaskState) =>
  task.questions.flatMap(({ id, proposal }) => (proposal && !proposal.external ? { id, proposal } : []));

/**
 * An approval from before there were modes does not say whether `auto` covers it. It is known by its lack of
 * `suggestedRules`. If `auto` turns out not to cover it, the call asks again.
 */
const withContained = (proposal: Proposal): Proposal =>
  proposal.suggestedRules
    ? proposal
    : { ...proposal, contained: ["write_file", "edit_file", "shell"].includes(proposal.tool) };

/** The answer that a mode and rules give to an open approval. Null if it is still for a person. */
export function settlementOf(
  proposal: Proposal,
  mode: Approvals,
  rules: Rules,
): Pick<CommandOf<"settleApproval">, "decision" | "text" | "by"> | null {
  const byMode = automation(`the mode ${APPROVAL_MODES[mode].label}`);
  const byRule = automation("a rule");
  switch (permissionFor(withContained(proposal), mode, rules)) {
    case "ask":
      return null;
    case "rule":
      return { decision: "allow", by: byRule };
    case "auto":
      return { decision: "allow", by: byMode };
    case "denied":
      return { decision: "deny", text: REFUSED_BECAUSE.denied, by: byRule };
    // A person who answers a command by making the task read-only does not mean that it should run.
    case "reading":
    case "changes":
      if (mode === "read_only") return { decision: "deny", text: REFUSED_BECAUSE.changes, by: byMode };
      // An earlier version asked about reading commands too.
      return mode === "auto" ? { decision: "allow", by: byMode } : null;
  }
}
