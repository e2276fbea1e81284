import { assign } from "@/server/core/assign";
import { contentOf } from "@/server/core/message-content";
import { accept, idConflict, noSuchTask, refuse, type Result } from "@/server/core/refusal";
import { forkNote } from "@/server/core/rewind-notes";
import type { Fork, ForkPreview } from "@/server/core/rewinds";
import type { Message, Task } from "@/server/core/shapes";
import { folderOf, type TaskState } from "@/server/core/state";
import { isBy } from "@/server/core/team";
import type { Assignment, Author } from "@/server/core/vocabulary";
import { answersInWords } from "@/server/core/wording";
import { History } from "@/server/drivers/model/history/history";
import { derivedId, newId } from "@/server/tasks/ids";
import type { Idempotent } from "@/server/tasks/service";
import { standingOn, standsFor } from "@/server/tasks/standing";
import type { Transaction } from "@/server/tasks/transaction";
import type { RewindDeps } from "./deps";
import { hostsOf, planFor, refuseUnknown, type Planned } from "./planning";

/** The id of the message that a fork is started with. */
const TEXT_ID = derivedId("fork");

const idInFork = ({ taskId, id }: Message): string => derivedId("fork", taskId, id);

/** Starts new runs from the steps of other tasks. A fork's worker gives it its files, when it makes its checkout. */
export class Forks {
  constructor(private readonly deps: RewindDeps) {}

  async preview(sourceId: string, step: number): Promise<Result<ForkPreview>> {
    const planned = await this.plan(sourceId, step);
    return planned.error ? planned : accept({ kept: saidSince(planned.value) });
  }

  async fork(by: Author, sourceId: string, { id = newId(), ...request }: Fork): Promise<Idempotent<Task>> {
    const { ledger, tasks } = this.deps;
    const planned = await this.plan(sourceId, request.step);
    if (planned.error) return planned;
    const repeated = await ledger.onRun(id, async (tx): Promise<Result<boolean>> => {
      const first = await ledger.store.event(id, 1, "task.created");
      if (first) {
        const [sent] = await ledger.store.messagesOf(id, [TEXT_ID]);
        const isSame =
          first.fork?.taskId === sourceId &&
          first.fork.step === request.step &&
          isBy(first.by, by.id) &&
          first.model === (request.model ?? first.model) &&
          sent?.text === request.text;
        return isSame ? accept(true) : idConflict(id);
      }
      const assignment =
        refuseUnknown(request.forget, saidSince(planned.value)) ?? this.assign(planned.value, by, request);
      if (assignment.error) return assignment;
      await this.giveHistory(tx, tx.create(id, assignment.value), planned.value, by, request);
      return accept(false);
    });
    if (repeated.error) return repeated;
    const task = await tasks.task(id);
    return task.error ? task : accept({ item: task.value, repeated: repeated.value });
  }

  private async plan(sourceId: string, step: number): Promise<Result<Planned>> {
    const { ledger, branchesOf } = this.deps;
    const source = await ledger.state(sourceId);
    if (!source) return noSuchTask(sourceId);
    const planned = await planFor(this.deps, source, step);
    if (planned.error) return planned;
    const hosts = [...hostsWithFiles(planned.value).keys()];
    if (ledger.store.isShared && hosts.length > 1)
      return refuse("unsupported", `A fork needs all of its files on one host, and they are on ${hosts.join(", ")}.`);
    const branches = await branchesOf(source.workspace);
    if (branches.error) return branches;
    return branches.value
      ? planned
      : refuse(
          "unsupported",
          `A fork works in a checkout, and ${source.workspace} is in no git repository that has a commit.`,
        );
  }

  private assign(planned: Planned, by: Author, { name, model }: Fork): Result<Assignment> {
    const { task: source, log, moment } = planned;
    const [created] = log;
    if (created?.type !== "task.created") return noSuchTask(source.id);
    const [host] = hostsWithFiles(planned).keys();
    const order = {
      agent: created.agent,
      prompt: created.prompt,
      attachments: created.attachments,
      name: name ?? source.name ?? undefined,
      model: model ?? source.model,
      limits: source.limits,
      priority: source.priority,
      approvals: source.approvals,
      isolation: "worktree",
      outputSchema: created.outputSchema ?? undefined,
      private: source.private,
      host: this.deps.ledger.store.isShared ? host : undefined,
    } as const;
    const assigned = assign(this.deps.catalog, order, { by, workspace: source.workspace, ancestors: [], runSize: 0 });
    if (assigned.error) return assigned;
    return accept({ ...assigned.value, runModel: model ?? source.runModel, fork: { taskId: source.id, ...moment } });
  }

  private async giveHistory(tx: Transaction, fork: TaskState, planned: Planned, by: Author, { text, forget }: Fork) {
    const { task: source, log, plan, keepsUpTo, moment, run } = planned;
    const history = new History(log.slice(0, keepsUpTo));
    const isKept = ({ id }: { id: string }) => !forget.includes(id);
    const lineage = run.filter(({ id }) => id === source.id || source.ancestors.includes(id));
    const inForce = await standingOn(lineage, (id) => tx.store.messagesOf(id));
    const isInherited = inheritedBy(planned);
    const said = plan.saidMessages.filter(({ id }) => !plan.keeps(id) && !isInherited(id));
    const standing = inForce.filter((original) => said.filter((message) => standsFor(message, original)).every(isKept));
    const messages = said.filter(
      (message) => isKept(message) && !inForce.some((original) => standsFor(message, original)),
    );
    const inHistory = standing.filter(({ id }) => isInherited(id));
    const answers = answersInWords(plan.answers.filter(isKept), "you");

    const hadSubagents = plan.children.some(({ isKnown }) => isKnown);
    const retells = messages.length + answers.length > 0;
    const hasShell = history.offered.includes("shell");
    const forked = { by, hadSubagents, hasShell, endsInWrapUp: plan.endsInWrapUp, retells };
    const note = [forkNote(forked), ...answers].join("\n");
    const inherited = history.inheritance();
    // The system prompt and the tools stay as they were, since providers sign reasoning against them.
    if (history.briefing) {
      const { system, tools } = history.briefing;
      await tx.apply(fork.id, { type: "brief", system, tools, instructions: history.lasting.files });
    }
    await tx.apply(fork.id, {
      type: "inherit",
      taskId: source.id,
      step: moment.step,
      history: { ...inherited, said: [...inherited.said, ...answers], standing: inHistory.map(idInFork) },
      contextTokens: plan.state.contextTokens,
      note,
    });
    for (const event of plan.kept)
      if (event.type === "agent.created") await tx.apply(fork.id, { type: "createAgent", agent: event.agent });

    const send = (message: Message, isStanding: boolean) =>
      tx.apply(fork.id, {
        type: "copyMessage",
        id: idInFork(message),
        copyOf: message.id,
        ...contentOf(message),
        when: "next_step",
        author: message.author,
        standing: isStanding,
      });
    for (const message of standing) await send(message, true);
    for (const message of messages) await send(message, false);
    if (text !== undefined)
      await tx.apply(fork.id, { type: "sendMessage", id: TEXT_ID, text, when: "next_step", author: by });
  }
}

/**
 * Whether a fork's history has the words of a message. It has those of the step's own request, whatever became of them
 * in the source, where they may have ended undelivered and been sent again.
 */
function inheritedBy({ log, plan, keepsUpTo }: Planned): (messageId: string) => boolean {
  const firstIds = new Map<string, string>();
  const firstIdOf = (id: string) => firstIds.get(id) ?? id;
  for (const event of log)
    if (event.type === "message.queued")
      firstIds.set(event.id, firstIdOf(event.original?.id ?? event.copyOf ?? event.id));
  const lost = log.slice(0, keepsUpTo).flatMap((event) => (event.type === "message.undelivered" ? event.ids : []));
  const inherited = new Set([...firstIds.keys()].filter((id) => plan.keeps(id) && !lost.includes(id)).map(firstIdOf));
  return (id) => inherited.has(firstIdOf(id));
}

function saidSince(planned: Planned): ForkPreview["kept"] {
  const isInherited = inheritedBy(planned);
  return planned.plan.said.filter(({ id }) => !planned.plan.keeps(id) && !isInherited(id));
}

const hostsWithFiles = ({ task, run }: Planned) => hostsOf(run.filter((other) => folderOf(other) === folderOf(task)));
