import type { FilesPreview } from "@/server/core/changes";
import { refuseRewind } from "@/server/core/decide/rewinds";
import { acrossMerge, conflictAt } from "@/server/core/file-refusals";
import { lastingCallsIn } from "@/server/core/lasting-calls";
import { latestRewindRequest } from "@/server/core/lineage";
import { accept, idConflict, noSuchTask, refuse, type Refusal, type Result } from "@/server/core/refusal";
import type { LastingCall, Rewind, RewindPreview } from "@/server/core/rewinds";
import type { Task } from "@/server/core/shapes";
import { folderOf, isAdopted, type TaskState } from "@/server/core/state";
import { sharersOf, subtreesOf } from "@/server/core/subtree";
import type { Author } from "@/server/core/vocabulary";
import { waitFor } from "@/server/live/wait-for";
import { copiesOf, refuseInClosedCheckout, startAgain } from "@/server/tasks/continuation";
import { changeModel, modelFor } from "@/server/tasks/edits";
import { referencesTo } from "@/server/tasks/finish-rewind";
import { derivedId, newId } from "@/server/tasks/ids";
import type { RecentLogs } from "@/server/tasks/recent-logs";
import type { Transaction } from "@/server/tasks/transaction";
import type { RewindDeps } from "./deps";
import { hostsOf, planFor, refuseUnknown, type Planned } from "./planning";

/** How long a request waits for its rewind to be done. After that, the task in its reply still says `rewinding`. */
const WAIT_MS = 10_000;

const NO_FILES: FilesPreview = { files: [], conflicts: [], skipped: [], movesHead: false, filesProblem: null };

const DISCARDED = "Its checkout has been discarded since that step. A fork from the step has the files as they were.";

const textIdOf = (rewindId: string): string => derivedId("rewind", rewindId);

/** Checks and records rewinds. The task's worker then restores the files, and `finishRewind` takes the history back. */
export class Rewinds {
  constructor(private readonly deps: RewindDeps) {}

  async preview(id: string, step: number | null, signal: AbortSignal): Promise<Result<RewindPreview>> {
    const planned = await this.plan(await this.deps.ledger.state(id), id, step);
    if (planned.error) return planned;
    const files = await this.previewFiles(planned.value, signal);
    if (files.error) return files;
    const { plan, drops, undoes } = planned.value;
    const subagents = undoneBy(planned.value).filter((task) => !task.undoneBy || !task.outcome);
    const isOwn = (said: { id: string }) => drops.includes(said.id);
    return accept({
      ...files.value,
      ...(await this.lastingCalls(planned.value, subagents)),
      undoes: undoes?.order.id,
      steps: plan.steps,
      subagents: subagents.map((task) => ({ id: task.id, name: task.name ?? task.agent, live: !task.outcome })),
      kept: plan.said.filter((said) => !isOwn(said)),
      dropped: plan.said.filter(isOwn),
    });
  }

  async rewind(by: Author, id: string, request: Rewind, signal: AbortSignal): Promise<Result<Task>> {
    const { ledger, logs, bus, tasks } = this.deps;
    const ifRepeated = async () => asRepeated(logs, await ledger.state(id), request);
    const recorded = (await ifRepeated()) ?? (await this.checkAndRecord(by, id, request, signal));
    // Of two that are sent at once with one id, the second finds the first in its way.
    const result = recorded.error ? ((await ifRepeated()) ?? recorded) : recorded;
    if (result.error) return result;
    return waitFor(bus, {
      taskId: id,
      read: () => tasks.task(id),
      isDone: (task) => task.error !== undefined || !task.value.rewinding,
      wakesOn: ({ rewinding }) => !rewinding,
      signal: AbortSignal.any([signal, AbortSignal.timeout(WAIT_MS)]),
    });
  }

  private async checkAndRecord(by: Author, id: string, request: Rewind, signal: AbortSignal): Promise<Result<unknown>> {
    const { ledger, logs } = this.deps;
    const step = request.step ?? null;
    const planned = await this.plan(await ledger.state(id), id, step);
    if (planned.error) return planned;
    const stale = refuseStaleUndo(planned.value, request);
    if (stale) return stale;
    // Only the files' host knows of a merge into the checkout, which also rules out a rewind without the files.
    const files = await this.previewFiles(planned.value, signal);
    if (files.error) return files;
    const refusal = request.files ? refuseFiles(files.value) : undefined;
    if (refusal) return refusal;
    return ledger.onTask(id, async (tx) => {
      const task = await tx.task(id);
      const repeated = await asRepeated(logs, task, request);
      if (repeated) return repeated;
      // The task has gone on while its files were looked at.
      const now = await this.plan(task, id, step, planned.value);
      if (now.error) return now;
      if (now.value.undoes?.seq !== planned.value.undoes?.seq)
        return refuse("conflict", "Nothing was changed: the task has just been rewound again.");
      if (request.files && isDiscardedSince(now.value)) return refuse("conflict", `Nothing was changed. ${DISCARDED}`);
      return this.record(tx, now.value, by, request);
    });
  }

  private async plan(
    task: TaskState | null,
    id: string,
    step: number | null,
    earlier?: Planned,
  ): Promise<Result<Planned>> {
    if (!task) return noSuchTask(id);
    const planned = refuseRewind(task) ?? (await planFor(this.deps, task, step, earlier));
    if (planned.error) return planned;
    const { value } = planned;
    return refuseWhileAwaited(value) ?? refuseAcrossMerge(value) ?? refuseInClosedCheckout(task, value.run) ?? planned;
  }

  private async previewFiles(planned: Planned, signal: AbortSignal): Promise<Result<FilesPreview>> {
    const { task, moment } = planned;
    const cannot = (filesProblem: string) => accept({ ...NO_FILES, filesProblem });
    if (isDiscardedSince(planned)) return cannot(DISCARDED);
    const hosts = hostsOf(writersOf(planned));
    if (this.deps.ledger.store.isShared && hosts.size > 1)
      return cannot(`Its checkpoints are on several hosts: ${[...hosts.keys()].join(", ")}.`);
    const [asked = task.id] = hosts.values();
    const work = { taskId: task.id, moment, startedSince: startedSince(planned) };
    const preview = await this.deps.changes.previewRewind(asked, work, signal);
    return preview.error?.code === "unavailable" ? cannot(preview.error.message) : preview;
  }

  private async lastingCalls({ task, plan }: Planned, subagents: TaskState[]) {
    const references = referencesTo(subagents);
    const found = [lastingCallsIn(task.id, plan.undone, references)];
    for (const { id, external, agent } of subagents) {
      const whole: LastingCall = { taskId: id, step: 1, kind: "unsandboxed", tool: agent, input: "All of its calls" };
      if (external) found.push({ lasting: [whole], commands: 0 });
      else found.push(lastingCallsIn(id, await this.deps.ledger.store.events(id, 0), references));
    }
    return {
      lasting: found.flatMap(({ lasting }) => lasting),
      commands: found.reduce((sum, { commands }) => sum + commands, 0),
    };
  }

  /** Whatever can refuse comes before the first change, since a transaction commits what it has staged. */
  private async record(tx: Transaction, planned: Planned, by: Author, request: Rewind): Promise<Result<unknown>> {
    const { catalog, ledger } = this.deps;
    const { task, log, plan, keepsUpTo, moment, undoes, drops, run } = planned;
    const { id = newId(), step = null, files, text } = request;
    const model = request.model ?? undoes?.modelBefore ?? task.model;
    const choice = request.model === undefined ? undefined : await modelFor(tx, task, model, catalog);
    const refusal = choice?.error ? choice : refuseUnknown(request.forget, plan.said);
    if (refusal) return refusal;

    const forget = [...request.forget, ...drops];
    const undone = undoneBy(planned);
    const stopped = undone.filter(({ outcome }) => !outcome);
    // A tie to the host of its background processes ends with those, which the rewind stops.
    const staysTied = task.host && !task.tiedByProcesses;
    const [host] = files && ledger.store.isShared && !staysTied ? hostsOf(writersOf(planned)).keys() : [];
    const waitsFor = stopped.filter((other) => !isAdopted(other)).map((other) => other.id);
    // A standing message that was dropped is no longer owed to the task, so its words come back as a plain one.
    const givenBack = (undoes ? plan.unreadDroppedBy(undoes) : []).map((message) => ({ ...message, standing: false }));
    const unread = [...givenBack, ...plan.undeliveredMessages];
    const command = {
      type: "rewind",
      by,
      step,
      order: { id, keepsUpTo, moment, files, forget, startedSince: startedSince(planned), waitsFor, host },
      modelBefore: model === task.model ? undefined : task.model,
      copies: copiesOf(
        unread.filter((message) => !forget.includes(message.id)),
        log,
      ),
      message: text === undefined ? undefined : { id: textIdOf(id), text },
    } as const;
    const started = await startAgain(tx, task.id, command, catalog);
    if (started.error) return started;

    if (model !== task.model) await changeModel(tx, task, model, by, catalog);
    // This takes those that are still queued, and ends the standing ones.
    for (const messageId of [...forget, ...ownOriginalsOf(planned, request.forget)])
      await tx.apply(task.id, { type: "withdrawMessage", id: messageId, by });
    for (const other of run) {
      const isUndone = undone.includes(other);
      // The mark names the nearest task above that no longer knows of it.
      if (isUndone && (!other.undoneBy || task.ancestors.includes(other.undoneBy)))
        await tx.apply(other.id, { type: "markUndone", undoneBy: task.id });
      if (!isUndone && other.undoneBy === task.id)
        await tx.apply(other.id, { type: "markUndone", undoneBy: task.undoneBy });
    }
    for (const { id: childId, isKnown } of plan.children)
      if (!isKnown) await tx.control(childId, { type: "cancel", by, reason: "A rewind has undone its start." });
    // It would otherwise wait for subagents that were paused with it.
    if (task.pausedBy) await tx.control(task.id, { type: "resume", by });
    return started;
  }
}

/** Undefined unless an earlier rewind had the request's id. */
async function asRepeated(
  logs: RecentLogs,
  task: TaskState | null,
  request: Rewind,
): Promise<Result<null> | undefined> {
  const { id, step = null, undoes, files, text } = request;
  if (id === undefined || !task) return undefined;
  const log = await logs.keep(task);
  const first = log.filter((event) => event.type === "rewind.requested").find(({ order }) => order.id === id);
  if (!first) return undefined;
  const sent = log.filter((event) => event.type === "message.queued").find((each) => each.id === textIdOf(id));
  const isSame =
    first.step === step &&
    first.order.files === files &&
    sent?.text === text &&
    (undoes === undefined || undoes === latestRewindRequest(log.slice(0, first.seq))?.order.id);
  return isSame ? accept(null) : idConflict(id);
}

/** The tasks below whose starts the history no longer has. */
const undoneBy = ({ plan, run }: Planned): TaskState[] =>
  subtreesOf(
    run,
    plan.children.flatMap(({ id, isKnown }) => (isKnown ? [] : id)),
  );

const startedSince = ({ plan }: Planned): string[] =>
  plan.children.flatMap(({ id, isStartedSince }) => (isStartedSince ? id : []));

/** The tasks whose changes to files go back. */
const writersOf = (planned: Planned): TaskState[] => sharersOf(planned.task, planned.run, startedSince(planned));

/** The task, and the one above whose checkout it works in. */
const ownersOf = ({ task, run }: Planned): TaskState[] =>
  run.filter(({ id, worktree }) => id === task.id || worktree?.folder === folderOf(task));

/** A task that never read its own standing message has a copy of that, which is what a person sees and drops. */
const ownOriginalsOf = ({ task, plan }: Planned, ids: string[]): string[] =>
  plan.saidMessages.flatMap(({ id, original }) =>
    ids.includes(id) && original?.taskId === task.id ? original.id : [],
  );

const isDiscardedSince = (planned: Planned): boolean =>
  ownersOf(planned).some(({ discardedAt }) => discardedAt !== null && discardedAt >= planned.moment.at);

function refuseStaleUndo({ log, undoes: latest }: Planned, { undoes }: Rewind): Refusal | undefined {
  if (undoes === undefined || undoes === latest?.order.id) return undefined;
  return log.some((event) => event.type === "rewind.requested" && event.order.id === undoes)
    ? refuse(
        "conflict",
        "Nothing was changed: that rewind is no longer the latest. It was undone, or another followed it.",
      )
    : refuse("invalid_input", `undoes: the task has no rewind ${undoes}.`);
}

/** A rewind lifts a cancel, so the rewind above would wait for this task's whole work. */
function refuseWhileAwaited({ task, run }: Planned): Refusal | undefined {
  const above = run.find(({ rewinding }) => rewinding?.waitsFor.includes(task.id));
  return above && refuse("conflict", `${above.name ?? above.agent} is being rewound. Try again once that is done.`);
}

/** Merged work is in two places, and a rewind could take it out of only one. */
function refuseAcrossMerge(planned: Planned): Refusal | undefined {
  const { task, run, moment } = planned;
  const merged = [...ownersOf(planned), ...subtreesOf(run, [task.id])].find(
    ({ mergedAt }) => mergedAt !== null && mergedAt >= moment.at,
  );
  if (!merged) return undefined;
  const whose = merged.id === task.id ? "Its work" : `The work of ${merged.name ?? merged.agent}`;
  return acrossMerge(`${whose} has been merged`);
}

function refuseFiles({ filesProblem, conflicts }: FilesPreview): Refusal | undefined {
  const advice = "You can rewind without the files.";
  if (filesProblem) return refuse("conflict", `Nothing was changed. ${filesProblem} ${advice}`);
  return conflicts.length > 0
    ? conflictAt(conflicts, "Someone else has changed the same lines since", advice)
    : undefined;
}
