import type { Batch, Report, Standing } from "@/server/core/attach";
import { observed, type DriverCommand } from "@/server/core/commands";
import type { AdoptedTask, Scope } from "@/server/core/ports";
import { cancelOf, isOver, type TaskState } from "@/server/core/state";
import type { Abilities } from "@/server/core/vocabulary";

export const ABILITIES: Abilities = { steer: "step", confirm: true, interrupt: false, pause: true, resume: false };

/**
 * What is stored with an attached task: the credential that registered it, the id of its process's stream, and the
 * number of the last batch stored from that stream. It commits with the batch's own events.
 */
export type AttachBookmark = { owner: string; stream: string; batch: number };

/** Only for a task of this driver's. */
export const bookmarkOf = (task: TaskState) => task.external?.session as AttachBookmark;

export const standingOf = (task: TaskState): Standing => ({
  paused: task.pausedBy !== null && !isOver(task),
  cancelled: cancelOf(task),
  finished: task.outcome !== null || task.external?.can.steer === null,
});

type Delta = Extract<Report, { delta: string }>;

const isDelta = (report: Report): report is Delta => "delta" in report;

const endWith = (result: string | undefined): DriverCommand =>
  observed({
    type: "end",
    checked: result === undefined ? undefined : { valid: true, text: result },
  });

/** Its children may keep the task live, but nothing reads its mail now. */
const NO_LONGER_STEERABLE = observed({ type: "link", can: { ...ABILITIES, steer: null, pause: false } });

function commandsFor(report: Exclude<Report, Delta>, task: TaskState): DriverCommand[] {
  if (report.type !== "done" && report.type !== "failed") return [observed(report)];
  if (task.ending) return [observed({ type: "stopped" })];
  if (report.type === "failed") return [{ type: "fail", error: report.error }];
  const ids = task.mail.map(({ id }) => id);
  return [
    observed({ type: "undelivered", ids, reason: "The agent finished without reading this message." }),
    NO_LONGER_STEERABLE,
    endWith(report.result),
  ];
}

/** Stores a batch, unless it has been, and hands over the mail that is due, all in one commit. */
export async function applyBatch(task: AdoptedTask, batch: Batch): Promise<void> {
  const { reports, number, next } = batch;
  const isNew = (state: TaskState) => number > bookmarkOf(state).batch;
  const durable = reports.filter((report) => !isDelta(report));
  const deltas = isNew(task.state)
    ? reports.slice(reports.findLastIndex((report) => !isDelta(report)) + 1).filter(isDelta)
    : [];
  const opens = deltas.length > 0 && task.state.phase !== "request";

  if (!task.state.outcome && (durable.length > 0 || next || opens)) {
    await task.transact(async (scope) => {
      const self = scope.self();
      const session = bookmarkOf(scope.self());
      if (session.stream !== batch.stream) return;
      if (isNew(self) && durable.length > 0) {
        await scope.apply(self, observed({ type: "link", session: { ...session, batch: number } }));
        for (const report of durable)
          for (const command of commandsFor(report, scope.self())) await scope.apply(self, command);
      }
      if (deltas.length > 0) await scope.apply(self, observed({ type: "step" }));
      if (next === "finish") await finish(scope, batch.result);
      else if (next && !scope.self().pausedBy) await scope.apply(self, { type: "markMailSent" });
    });
  }
  if (task.state.phase === "request") for (const { type, delta } of deltas) task.draft(type, delta);
}

async function finish(scope: Scope, result: string | undefined): Promise<void> {
  const self = scope.self();
  await scope.apply(self, self.ending ? observed({ type: "stopped" }) : endWith(result));
  const { mail, pausedBy, external } = scope.self();
  if (mail.length > 0 ? !pausedBy : external?.can.steer)
    await scope.apply(self, mail.length > 0 ? { type: "markMailSent", early: true } : NO_LONGER_STEERABLE);
}
