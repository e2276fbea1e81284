import type { Logger } from "pino";
import { isReached, type Gauge } from "@/server/core/budget";
import { chargesIn } from "@/server/core/charges";
import { DAILY_LIMIT, dailyQuestionOf, isHeldForToday } from "@/server/core/daily-limit";
import type { TaskEvent } from "@/server/core/events";
import type { NewAnswer } from "@/server/core/inputs";
import { refuse, type Result } from "@/server/core/refusal";
import type { Question } from "@/server/core/shapes";
import { dayOf, roundedUsd, totalOf } from "@/server/core/spend";
import { isOver, rootOf } from "@/server/core/state";
import type { Reader } from "@/server/core/team";
import { dollars } from "@/server/core/text";
import type { Author } from "@/server/core/vocabulary";
import type { Bus } from "@/server/live/bus";
import type { Ledger } from "./ledger";
import type { Transaction } from "./transaction";

/** How often the day and the setting are looked at, while a task is held. */
const POLL_MS = 1000;

/** `settingUsd` gives `daily_cost_limit_usd` as it is now. */
type Deps = { ledger: Ledger; bus: Bus; settingUsd: () => number | null; log: Logger };

/** Today's spend, with what a transaction has yet to commit, against the setting or today's raise. Null with no setting. */
export async function spentToday(
  { store, now, changes }: Pick<Transaction, "store" | "now" | "changes">,
  settingUsd: number | null,
): Promise<Gauge | null> {
  if (settingUsd === null) return null;
  const today = dayOf(now);
  const stored = await store.spend.on(today);
  const staged = totalOf(
    changes.flatMap(({ task, events }) => chargesIn(task, events)).filter(({ day }) => day === today),
  );
  return {
    name: "maxCostUsd",
    value: Math.max(settingUsd, stored.raisedToUsd ?? 0),
    spent: roundedUsd(stored.costUsd + staged.costUsd),
    ...(stored.estimatedCostUsd + staged.estimatedCostUsd > 0 && { estimated: true }),
  };
}

/**
 * Keeps one question open for as long as the daily limit holds any task, and releases them all when it no longer does.
 * No commit spans runs, so it follows the commits that bear on that, and also looks when the server starts.
 */
export class DailyLimit {
  private timer: NodeJS.Timeout | undefined;
  private checking = Promise.resolve();
  private isCheckDue = false;
  private stopped = false;

  constructor(private readonly deps: Deps) {}

  start(): void {
    this.deps.bus.subscribeToOwn((_, events) => {
      if (events.some(holdsForToday) || (events.some(closesQuestion) && this.deps.settingUsd() !== null))
        void this.check();
    });
  }

  /** Looks at the held tasks, whichever server has held them. The calls that come during one look share the next. */
  check(): Promise<void> {
    if (this.isCheckDue || this.stopped) return this.checking;
    this.isCheckDue = true;
    return (this.checking = this.checking.then(async () => {
      this.isCheckDue = false;
      clearTimeout(this.timer);
      await this.askOrRelease().catch((error: unknown) => {
        this.deps.log.error({ err: error }, "The tasks that the daily limit holds could not be checked");
        this.later(() => this.check());
      });
    }));
  }

  /** Resolves once the commits so far have been followed. A list of questions waits for it, to show no gap. */
  caughtUp(): Promise<void> {
    return this.checking;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.checking;
    clearTimeout(this.timer);
  }

  /** Only an owner is told, since the figures include every private run. */
  async gaugeFor({ role }: Reader): Promise<Gauge | null> {
    return role === "owner" ? this.gauge() : null;
  }

  /** Gives the daily limit's open question its figures, which are not stored with it. */
  async withGauge(reader: Reader, question: Question): Promise<Question> {
    const limit = question.daily && question.status === "open" ? await this.gaugeFor(reader) : null;
    return limit ? { ...question, limit } : question;
  }

  /** Answers the daily limit's question. It resolves once the tasks are released. */
  async raise(by: Author, { id, taskId }: Question, answer: NewAnswer): Promise<Result<unknown>> {
    const { limits: { maxCostUsd, ...otherLimits } = {}, ...rest } = answer;
    if (maxCostUsd === undefined || Object.keys({ ...otherLimits, ...rest }).length > 0)
      return refuse("invalid_input", "The daily limit is answered with limits.maxCostUsd alone: the limit for today.");
    const raised = await this.deps.ledger.onTask(taskId, async (tx) => {
      const isOpen = (await tx.task(taskId))?.questions.some((open) => open.id === id);
      const gauge = isOpen ? await this.gauge() : null;
      if (gauge && maxCostUsd <= gauge.spent)
        return refuse("invalid_input", `Give a maxCostUsd above the ${dollars(gauge.spent)} that is spent today.`);
      // The amount stays out of the task's log, which members read.
      const answered = await tx.apply(taskId, { type: "answerQuestion", id, answer: { limits: {} }, by });
      if (!answered.error) tx.raiseDailyLimit(taskId, maxCostUsd);
      return answered;
    });
    if (!raised.error) await this.check();
    return raised;
  }

  private gauge(): Promise<Gauge | null> {
    const { ledger, settingUsd } = this.deps;
    return spentToday({ store: ledger.store, now: new Date().toISOString(), changes: [] }, settingUsd());
  }

  private async isAtLimit(): Promise<boolean> {
    const gauge = await this.gauge();
    return gauge !== null && isReached(gauge);
  }

  private async askOrRelease(): Promise<void> {
    const { ledger } = this.deps;
    const held = await ledger.store.spend.heldTasks();
    if (held.length === 0) return;
    if (await this.isAtLimit()) {
      this.poll();
      return held.some(dailyQuestionOf) ? undefined : this.ask();
    }
    const releases = [...Map.groupBy(held, rootOf)].map(([rootId, tasks]) =>
      ledger.onRun(rootId, async (tx) => {
        for (const { id } of tasks) {
          const task = await tx.task(id);
          if (task && isHeldForToday(task)) await tx.apply(id, { type: "unhold" });
        }
      }),
    );
    await Promise.all(releases);
  }

  /** The lock is that of a run which cannot exist. Every server takes it, so no two open a question at once. */
  private ask(): Promise<void> {
    const { ledger } = this.deps;
    return ledger.onRun(DAILY_LIMIT, async () => {
      const held = await ledger.store.spend.heldTasks();
      if (held.some(dailyQuestionOf)) return;
      // A shared run is preferred, since its question is seen and announced more widely.
      const able = held.filter((task) => !isOver(task) && !task.rewinding);
      for (const task of able.toSorted((a, b) => Number(a.private) - Number(b.private)))
        if (!(await ledger.apply(task.id, { type: "askAboutDailyLimit" })).error) return;
      if (held.length > 0) this.later(() => this.check());
    });
  }

  /** No commit tells of midnight, or of an edit to the setting. */
  private poll(): void {
    this.later(async () => {
      const { timer } = this;
      const isAtLimit = await this.isAtLimit().catch(() => false);
      if (!isAtLimit) await this.check();
      else if (this.timer === timer) this.poll();
    });
  }

  private later(work: () => Promise<void>): void {
    clearTimeout(this.timer);
    if (!this.stopped) this.timer = setTimeout(() => void work(), POLL_MS).unref();
  }
}

const holdsForToday = (event: TaskEvent): boolean => event.type === "task.held" && event.holderId === DAILY_LIMIT;

const closesQuestion = ({ type }: TaskEvent): boolean => type === "question.cancelled";
